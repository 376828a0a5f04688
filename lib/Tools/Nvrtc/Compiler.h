// Has clang and the plugin compile what NVRTC has compiled.
#pragma once

#include "Format/Compilation.h"
#include "Support/DiskCache.h"

namespace gpubounds {

struct NvrtcToolchain {
  std::string Clang, Cuda;
  std::string Libraries; ///< The folder that holds gpubounds.so.
};

/// It has neither code nor a problem if there is no kernel to check.
CompileReply compileChecked(const CompileRequest &Request,
                            const NvrtcToolchain &Tools,
                            const DiskCache &Cache);

} // namespace gpubounds
