// Tries each part that gpubounds needs, and says how to mend what fails.
#pragma once

#include "Tools/Nvcc/Installation.h"

#include "llvm/Support/raw_ostream.h"

namespace gpubounds {

/// False if something is broken. A machine with no GPU is not.
bool examine(const Installation &Tools, llvm::raw_ostream &Out);

} // namespace gpubounds
