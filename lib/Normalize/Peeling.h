// Tensor libraries pass sizes and strides in arrays, and loop over those. With
// the rounds written out, each size is a value of the launch.
#pragma once

#include "llvm/IR/BasicBlock.h"
#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// The longest array that is taken for one of dimensions.
constexpr unsigned MostDimensions = 25;

/// Peels one round for each element off a loop that indexes an array in a
/// kernel's parameters. Returns whether there was such a loop.
bool peelLoopOverParameters(llvm::Function &Kernel,
                            llvm::FunctionAnalysisManager &FAM);

/// Whether \p Header starts what is left of such a loop.
bool isPeeled(const llvm::BasicBlock &Header);
/// Whether \p Access is one of several copies from such a loop.
bool isPeeled(const llvm::Instruction &Access);

} // namespace gpubounds
