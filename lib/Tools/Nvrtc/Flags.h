// NVRTC's options, as clang's.
#pragma once

#include "Format/Compilation.h"

#include "llvm/Support/Error.h"

namespace gpubounds {

struct ClangFlags {
  Texts Flags, PtxasFlags;
  Texts PreIncludes; ///< These may name headers that are in memory.
  bool IsDeviceByDefault = false;
};

/// An option that may change what the code means, and that clang lacks, is an
/// error.
llvm::Expected<ClangFlags> translateOptions(const Texts &Options);

} // namespace gpubounds
