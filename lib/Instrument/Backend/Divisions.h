// PTX may divide by zero, and nvcc does where it has moved a division out of
// its guard. In IR that would be undefined.
#pragma once

namespace llvm {
class Module;
} // namespace llvm

namespace gpubounds {

/// For lifted code, before the optimiser. That then concludes nothing from a
/// division, about its divisor or its result.
void hideDivisions(llvm::Module &M);

} // namespace gpubounds
