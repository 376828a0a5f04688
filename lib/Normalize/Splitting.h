// SROA gives up on a whole struct if one array in it has a variable index. The
// pointers beside that array would then have to be looked up on the GPU.
#pragma once

namespace llvm {
class Function;
} // namespace llvm

namespace gpubounds {

/// Gives each such array of a local struct a variable of its own, against which
/// its index is then judged. Returns whether anything changed.
bool splitOffIndexedArrays(llvm::Function &F);

} // namespace gpubounds
