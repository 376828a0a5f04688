// Runs the lifter and the pass on a kernel's PTX, to get its description.
#pragma once

#include "Tools/Verify/BuiltCode.h"
#include "Tools/Verify/Verifier.h"

namespace gpubounds {

struct LiftedKernel {
  Kernel Described;
  KernelDetails Details;
  PtxFacts Facts;
};

/// \p Lifter is the worker program. \p Parameters name the first parameters.
llvm::Expected<LiftedKernel>
lift(const BuiltFile &File, const BuiltModule &Module, llvm::StringRef Symbol,
     llvm::ArrayRef<std::string> Parameters, const std::string &Lifter);

} // namespace gpubounds
