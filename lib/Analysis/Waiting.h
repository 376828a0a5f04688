// Finds the kernels whose blocks may wait for each other.
#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace gpubounds {

/// Whether \p Clean has a loop that can see what another block does, as a grid
/// barrier or a lock has. A function of another file answers for itself.
bool mayWaitForOtherBlocks(const llvm::Function &Clean);

/// Whether \p Clean writes as one does for a kernel that is running, beside
/// which it then has to fit.
bool maySignalOtherKernels(const llvm::Function &Clean);

/// Whether \p I is atomic or volatile, also as inline PTX.
bool isOrdered(const llvm::Instruction &I);

} // namespace gpubounds
