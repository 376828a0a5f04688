// The parts of a variant that can get a second, faster copy.
#pragma once

#include "llvm/Analysis/LoopInfo.h"
#include "llvm/IR/Instructions.h"

namespace gpubounds {

/// What is tested before the access from First to Last.
struct Check {
  llvm::Instruction *First = nullptr, *Last = nullptr;
  /// The access is good unless one of these is true. Each has the form
  /// `Index uge Limit`, where no negative Index is below Limit.
  llvm::SmallVector<llvm::ICmpInst *, 2> FailConditions;
  /// Once the check is in place. It leads straight to the access if false.
  llvm::BranchInst *Branch = nullptr;
  /// The first that its pointer may come from.
  unsigned Object = 0;
};

/// A loop, or else the instructions from First to Last in one block.
struct CodeSpan {
  llvm::Loop *Loop = nullptr;
  llvm::Instruction *First = nullptr, *Last = nullptr;

  bool contains(const llvm::Instruction &I) const {
    return Loop ? Loop->contains(&I)
                : I.getParent() == First->getParent() &&
                      !I.comesBefore(First) && !Last->comesBefore(&I);
  }

  llvm::SmallVector<llvm::Instruction *> instructions() const {
    if (!Loop)
      return llvm::SmallVector<llvm::Instruction *>(llvm::make_pointer_range(
          llvm::make_range(First->getIterator(), ++Last->getIterator())));
    llvm::SmallVector<llvm::Instruction *> All;
    for (llvm::BasicBlock *Block : Loop->blocks())
      append_range(All, llvm::make_pointer_range(*Block));
    return All;
  }
};

} // namespace gpubounds
