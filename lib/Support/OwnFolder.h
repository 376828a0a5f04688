#pragma once

#include <dlfcn.h>
#include <filesystem>

namespace gpubounds {

/// The folder of the shared library that calls this.
static inline std::filesystem::path ownFolder() {
  Dl_info Own{};
  dladdr(reinterpret_cast<void *>(&ownFolder), &Own);
  std::error_code Ignored;
  return std::filesystem::canonical(Own.dli_fname, Ignored).parent_path();
}

} // namespace gpubounds
