// What the wrapper's compilations and its link share.
#pragma once

#include "Tools/Nvcc/HostCompiler.h"
#include "Tools/Nvcc/Steps.h"
#include "Tools/Nvcc/Targets.h"

namespace gpubounds {

struct Build {
  const Installation &Tools;
  const NvccCommand &Command;
  bool ActsAsClang;
  Toolkit Cuda;
  HostCompiler Host;
  std::vector<GpuTarget> Targets;
  Steps &Work;

  /// clang, with the flags that every side of a file in \p Language gets.
  Words clang(llvm::StringRef Language) const;
};

/// Makes \p Wanted of a source. If \p Output is empty, it gets its usual name.
llvm::Error compile(const Build &B, const std::string &Source,
                    NvccCommand::Goal Wanted, std::string Output);

/// Compiles the sources among the inputs, and links or archives it all.
llvm::Error link(const Build &B);

} // namespace gpubounds
