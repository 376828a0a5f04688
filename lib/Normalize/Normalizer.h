// Makes the clean copies on which everything else works. By the time the
// optimiser has run, it has already made use of the bugs.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/PassManager.h"

namespace llvm {
class GlobalVariable;
class Instruction;
class Value;
} // namespace llvm

namespace gpubounds {

/// Owns its copies, and removes them from the module when it is destroyed.
class Normalizer {
public:
  using InlineFilter = std::function<bool(const llvm::Function &)>;

  using Hook = std::function<bool(llvm::Function &)>;

  /// Callees are inlined if \p ShouldInline agrees, until a copy has
  /// \p SizeLimit instructions. \p BetweenRounds may change a copy.
  Normalizer(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
             InlineFilter ShouldInline, unsigned SizeLimit,
             Hook BetweenRounds = nullptr);
  /// Makes copies of its own, while \p Other lives, and inlines only the
  /// callees to which both filters agree.
  Normalizer(const Normalizer &Other, InlineFilter ShouldInline);
  Normalizer(const Normalizer &) = delete;
  Normalizer &operator=(const Normalizer &) = delete;
  ~Normalizer();

  /// A copy of \p F with its callees inlined, its variables in SSA form and no
  /// poison flags. It has the same shape at every -O level.
  llvm::Function &clean(llvm::Function &F);

  /// As clean(), and with direct calls in place of those through pointers. This
  /// is for a function whose callers will not make the pointers constant.
  llvm::Function &cleanAndResolve(llvm::Function &F);

private:
  /// Leaves the callees that have more than \p LargestCallee instructions.
  bool inlineCalls(llvm::Function &Copy, unsigned LargestCallee = ~0u);
  void simplify(llvm::Function &Copy);
  bool foldConstants(llvm::Function &Copy);
  llvm::Value *fold(llvm::Instruction &I);

  llvm::FunctionAnalysisManager &FAM;
  InlineFilter ShouldInline;
  unsigned SizeLimit;
  Hook BetweenRounds;
  llvm::SmallVector<llvm::Function *> AddressTaken;
  llvm::DenseMap<llvm::Function *, llvm::Function *> Copies;
  llvm::SmallPtrSet<llvm::Function *, 16> Unfinished, WithHiddenMarks;
  llvm::SmallSetVector<llvm::GlobalVariable *, 8> HiddenConstants;
  bool RestoresConstants = true;
};

} // namespace gpubounds
