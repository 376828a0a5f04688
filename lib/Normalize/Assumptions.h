// Removes the promises in IR that would assume a bug away.
#pragma once

namespace llvm {
class Function;
class Instruction;
} // namespace llvm

namespace gpubounds {

/// Strips poison flags, value metadata and llvm.assume, and notes the flags.
void stripAssumptions(llvm::Function &F);

/// Removes branches into __builtin_unreachable. The optimiser deletes them
/// from the original, so they guard nothing.
void removeUnreachableGuards(llvm::Function &F);

/// Whether overflow in \p I is undefined in the source.
bool isSignedOperation(const llvm::Instruction &I);

/// Gives \p I the flags that were stripped from it.
void restoreFlags(llvm::Instruction &I);

} // namespace gpubounds
