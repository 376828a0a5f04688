// Libraries read the lane's and the thread's number with inline PTX.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpubounds {

/// Turns such reads into the intrinsics that the prover knows.
void exposeSpecialRegisters(llvm::Function &F);

} // namespace gpubounds
