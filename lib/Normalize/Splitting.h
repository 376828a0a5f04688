// SROA gives up on a whole struct if one array in it has a variable index. The
// pointers beside that array would then have to be looked up on the GPU.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Gives each such array of a local struct a variable of its own, against which
/// its index is then judged. Returns whether anything changed.
bool splitOffIndexedArrays(llvm::Function &F,
                           llvm::FunctionAnalysisManager &FAM);

} // namespace gpubounds
