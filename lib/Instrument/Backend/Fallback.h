// Takes out the checked copies that would fail the build.
#pragma once

#include "Instrument/Backend/Assembler.h"

namespace gpubounds {

/// Says that the kernel or function \p Original has no checks, and why.
std::string runsUnchecked(const llvm::Function &Original,
                          const llvm::Twine &Reason);

/// For after the optimiser. Gives a message for each original that has lost its
/// copies. What only those used is left for the caller to remove.
std::vector<std::string> dropUnbuildableCopies(llvm::Module &M,
                                               const Assembler &Tools);

} // namespace gpubounds
