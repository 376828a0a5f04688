// Checks without branches, for a huge variant. The optimiser and ptxas take
// time and memory that grow with the square of a function's branches and calls.
#pragma once

#include "Instrument/Checks/SlowPath.h"

namespace gpubounds {

/// A bad access goes to scratch memory. The thread keeps the first that it has
/// met, and has it inspected a little later.
class BranchlessChecks {
public:
  BranchlessChecks(KernelVariant &Copy, SlowPath &Cold);

  static bool canTake(const Access &A);
  /// The access is the instructions from \p First to \p Last. \p B is before
  /// it.
  void add(llvm::Instruction &First, llvm::Instruction &Last,
           llvm::Value *IsBad, const Inspection &I, llvm::IRBuilder<> &B);
  /// Adds the inspections, once the variant has all its other code.
  void finish();

private:
  llvm::AllocaInst *addLocal(llvm::Constant *Initial);
  llvm::Constant *scratch(bool IsWritten) const;
  void inspectBefore(llvm::Instruction &Next);

  llvm::Function &Variant;
  SlowPath &Cold;
  /// Whether the launch is one in which every suspect access is skipped.
  llvm::Value *IsStrict;
  /// The waiting access's entry in the table, and the words that it noted.
  llvm::AllocaInst *Waiting;
  llvm::SmallVector<llvm::AllocaInst *, 32> Words;
  llvm::SmallVector<llvm::Instruction *> Stops;
  unsigned NumAdded = 0;
};

} // namespace gpubounds
