// Adds checks to an object that nvcc has made. Its GPU code stays as it is.
#pragma once

#include "Tools/Nvcc/Installation.h"

#include "llvm/Support/Error.h"

namespace gpubounds {

/// Gives it its kernels' companions, and sends its calls of CUDA through the
/// shim. After an error it is unchanged.
llvm::Error addChecksToObject(llvm::StringRef Path, const Installation &Tools);

} // namespace gpubounds
