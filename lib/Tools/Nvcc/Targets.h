// The GPUs that a command line asks for, among those that the toolkit has.
#pragma once

#include "Tools/Nvcc/Installation.h"
#include "Tools/Nvcc/NvccFlags.h"

namespace gpubounds {

/// One compilation of a file's device code. GPUs are named as 90, 90a or 100f.
struct GpuTarget {
  std::string Virtual;
  /// What it is assembled for.
  Words Real;
  bool KeepsPtx = false;

  /// clang lacks these, so it compiles for the plain GPU.
  bool isFamily() const { return Virtual.back() == 'f'; }
  std::string clangName() const;
  /// As __CUDA_ARCH__.
  unsigned number() const;
};

/// What ptxas knows.
struct Toolkit {
  static llvm::Expected<Toolkit> examine(const Installation &Tools);

  unsigned Major = 0, Minor = 0, Build = 0;
  /// Oldest first.
  Words Gpus;
  /// Without those that end in a letter.
  Words plainGpus() const;
};

/// At least one, oldest first. To get to know clang, CMake tries GPUs that are
/// long gone: the wrapper that \p ActsAsClang takes the default for them.
llvm::Expected<std::vector<GpuTarget>> chooseTargets(const NvccCommand &Command,
                                                     const Installation &Tools,
                                                     const Toolkit &Cuda,
                                                     bool ActsAsClang);

} // namespace gpubounds
