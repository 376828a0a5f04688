// Checks make a loop too large for the optimiser to unroll. An array that the
// original keeps in registers would then be in local memory.
#pragma once

#include "llvm/IR/PassManager.h"

namespace llvm {
class Instruction;
} // namespace llvm

namespace gpubounds {

/// \p Latch branches back in a loop that rarely runs, and is to stay rolled.
void markAsCold(llvm::Instruction &Latch);

/// After the optimiser: unrolls each loop that \p Original no longer has.
void unrollLikeOriginal(llvm::Function &Variant, llvm::Function &Original,
                        llvm::FunctionAnalysisManager &FAM);

} // namespace gpubounds
