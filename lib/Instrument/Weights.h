#pragma once

#include "llvm/IR/MDBuilder.h"

namespace gpubounds {

/// Weights for a branch that is seldom taken.
inline llvm::MDNode *unlikely(llvm::LLVMContext &Context) {
  return llvm::MDBuilder(Context).createUnlikelyBranchWeights();
}

} // namespace gpubounds
