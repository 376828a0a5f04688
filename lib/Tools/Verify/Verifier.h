// Judges a kernel against every launch that a description allows.
#pragma once

#include "Tools/Verify/Description.h"
#include "Tools/Verify/Results.h"

namespace gpubounds {

/// Those of \p Comments that stand beside the kernel count, and then \p Given,
/// the values of --launch.
llvm::Expected<KernelResult>
verifyKernel(const Kernel &K, const KernelDetails &Details,
             llvm::ArrayRef<SourceComment> Comments,
             llvm::ArrayRef<std::string> Given, Solver &Z3);

/// Whether \p Name is the kernel's, with or without its namespaces, template
/// arguments and parameters.
bool isNamed(const Kernel &K, llvm::StringRef Name);

} // namespace gpubounds
