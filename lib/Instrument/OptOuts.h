// The code that the user wants left unchecked, by attribute or by list.
#pragma once

#include "Analysis/Accesses.h"
#include "Analysis/SourceMap.h"

#include "llvm/Support/Error.h"
#include "llvm/Support/SpecialCaseList.h"

#include <set>

namespace llvm {
class Module;
} // namespace llvm

namespace gpubounds {

class OptOuts {
public:
  /// \p ListPath may be empty.
  static llvm::Expected<OptOuts> find(const llvm::Module &M, SourceMap &Sources,
                                      llvm::StringRef ListPath);

  /// Makes those accesses in the copy of \p Original unchecked.
  void apply(const llvm::Function &Original, KernelAccesses &Accesses) const;
  static bool isCauseFor(const Access &A);

private:
  /// A copy of a function has its own debug record, but the same place.
  using Definition =
      std::tuple<const llvm::DIFile *, unsigned, llvm::StringRef>;

  explicit OptOuts(SourceMap &Sources) : Sources(Sources) {}
  bool lists(llvm::StringRef Kind, llvm::StringRef Name) const;
  bool listsName(llvm::StringRef Kind, llvm::StringRef Name) const;
  llvm::StringRef reasonFor(const llvm::Function &Original) const;
  llvm::StringRef reasonFor(const llvm::Instruction &I) const;

  SourceMap &Sources;
  std::set<Definition> Marked;
  std::unique_ptr<llvm::SpecialCaseList> List;
};

} // namespace gpubounds
