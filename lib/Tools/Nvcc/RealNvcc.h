// Has the toolkit's nvcc do the build, and then adds checks to its objects.
#pragma once

#include "Tools/Nvcc/Installation.h"
#include "Tools/Nvcc/NvccFlags.h"

namespace gpubounds {

/// \p Given is the command line that was read as \p Command.
llvm::Error buildWithNvcc(const Installation &Tools, const NvccCommand &Command,
                          const Words &Given);

} // namespace gpubounds
