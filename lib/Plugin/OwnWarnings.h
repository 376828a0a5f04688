// Checks can keep the optimiser from following a pragma in a variant. Its
// warning would name the user's line, and stop a build with -Werror.
#pragma once

namespace llvm {
class LLVMContext;
} // namespace llvm

namespace gpubounds {

/// From now on, drops such warnings about the functions that gpubounds adds.
void dropOwnWarnings(llvm::LLVMContext &Context);

} // namespace gpubounds
