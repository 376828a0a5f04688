// Judges a kernel against every launch that a description allows.
#pragma once

#include "Verify/Description.h"
#include "Verify/Results.h"

namespace gpubounds {

/// The kernel's comments count, and then \p Given.
llvm::Expected<KernelResult> verifyKernel(const Kernel &K,
                                          const KernelDetails &Details,
                                          llvm::ArrayRef<DescriptionLine> Given,
                                          Solver &Z3);

/// Whether \p Name is the kernel's, with or without its namespaces, template
/// arguments and parameters.
bool isNamed(const Kernel &K, llvm::StringRef Name);

} // namespace gpubounds
