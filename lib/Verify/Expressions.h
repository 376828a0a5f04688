// Reads the expressions of a launch description.
#pragma once

#include "Contract/Logic.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

namespace gpubounds {

/// Arithmetic is on unbounded integers, and / and % round as C's do. After the
/// first error, results mean nothing.
class ExpressionParser {
public:
  using Lookup = llvm::function_ref<std::optional<ExprId>(llvm::StringRef)>;

  ExpressionParser(llvm::StringRef Text, Logic &L, Lookup ValueOf)
      : Rest(Text), L(L), ValueOf(ValueOf) {}

  ExprId number() { return binary(0); }
  /// Comparisons, which may be chained, joined by && and ||.
  ExprId condition();
  /// A name such as n or view.size[2], or empty.
  llvm::StringRef name();
  /// Takes \p Token, a word or a symbol, if it comes next.
  bool take(llvm::StringRef Token);
  void expect(llvm::StringRef Token);
  void fail(const llvm::Twine &Why, const char *At = nullptr);

  llvm::StringRef rest() const { return Rest.ltrim(Blanks); }
  /// Where the first error is, or null.
  const char *ErrorAt = nullptr;
  std::string Problem;
  /// What was divided by, which must be positive.
  std::vector<std::pair<ExprId, const char *>> Divisors;

private:
  /// Backquotes are blank, so that prose in Markdown's style reads too.
  static constexpr llvm::StringLiteral Blanks = " \t\r`";

  ExprId binary(unsigned Level);
  ExprId combine(llvm::StringRef Symbol, ExprId A, ExprId B, const char *At);
  ExprId primary();
  ExprId comparison();

  llvm::StringRef Rest;
  Logic &L;
  Lookup ValueOf;
  unsigned Depth = 0;
};

} // namespace gpubounds
