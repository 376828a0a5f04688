// Does what a command line of nvcc's asks for, with clang.
#pragma once

#include "Tools/Nvcc/Installation.h"

namespace gpubounds {

/// Gives the exit status. As CMake's compiler it \p ActsAsClang: it takes
/// nvcc's flags too, but adds neither checks nor a library.
int runWrapper(const Installation &Tools, llvm::ArrayRef<const char *> Given,
               bool ActsAsClang);

} // namespace gpubounds
