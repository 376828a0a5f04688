// What clang takes over from the compiler that -ccbin names. The plugin must
// see host code, so that compiler itself never runs on it.
#pragma once

#include "Tools/Nvcc/NvccFlags.h"

namespace gpubounds {

/// Its C++ library, and what a wrapper such as mpicxx adds.
struct HostCompiler {
  /// \p Name is a program, or the folder of g++. It may be empty.
  static llvm::Expected<HostCompiler> examine(llvm::StringRef Name);

  std::string Path;
  Words Flags, Libraries;
};

} // namespace gpubounds
