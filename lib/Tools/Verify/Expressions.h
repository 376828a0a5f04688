// Reads the expressions of a launch description.
#pragma once

#include "Support/Logic.h"
#include "Tools/Verify/Names.h"

#include "llvm/ADT/STLFunctionalExtras.h"
#include "llvm/ADT/Twine.h"

namespace gpubounds {

/// Arithmetic is on unbounded integers, and / and % round as C's do, except
/// that / is exact within ceil() and floor(). After the first error, results
/// mean nothing.
class ExpressionParser {
public:
  /// Gives the value of a parameter, or of gridDim.x and its kin.
  using Lookup = llvm::function_ref<ExprId(llvm::StringRef)>;

  struct Value {
    ExprId Numerator, Denominator;
    /// 1 for n*sizeof(T), which is in bytes, and 0 for a count.
    int SizePower = 0;
  };

  ExpressionParser(llvm::StringRef Text, Logic &L, const Names &Known,
                   Lookup ValueOf)
      : Rest(Text), L(L), Known(Known), ValueOf(ValueOf) {}

  /// Its denominator is 1.
  Value quantity() { return binary(0); }
  ExprId number() { return quantity().Numerator; }
  /// Comparisons, which may be chained, with &&, ||, ! and parentheses.
  ExprId condition();
  /// A name such as n or view.size[2], or empty.
  llvm::StringRef name();
  /// A type or a unit, such as "unsigned long" or "std::uint8_t *".
  llvm::StringRef typeName();
  /// Takes \p Token, a word in any letter case or a symbol, if it comes next.
  bool take(llvm::StringRef Token);
  bool takeNull() { return take("null") || take("nullptr") || take("0"); }
  void skipRest() { Rest = Rest.take_back(0); }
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
  static constexpr llvm::StringLiteral Blanks = " \t`";
  static constexpr unsigned Deepest = 64;

  Value whole(ExprId Number) { return {Number, L.constant(1)}; }
  ExprId integer(const Value &V, const char *At);
  Value binary(unsigned Level);
  Value combine(llvm::StringRef Symbol, Value A, Value B, const char *At);
  Value primary();
  Value literal();
  Value call(llvm::StringRef Function, const char *At);
  Value rounded(bool IsUp);
  Value sizeOf();
  ExprId clause();
  ExprId nullTest();
  ExprId comparison();

  llvm::StringRef Rest;
  Logic &L;
  const Names &Known;
  Lookup ValueOf;
  unsigned Depth = 0;
  bool IsExact = false;
};

} // namespace gpubounds
