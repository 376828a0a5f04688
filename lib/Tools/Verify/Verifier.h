// Judges a kernel against every launch that a description allows.
#pragma once

#include "Tools/Verify/Description.h"
#include "Tools/Verify/Results.h"

namespace gpubounds {

/// What a lifted kernel's PTX says, besides its descriptor.
struct PtxFacts {
  /// The only block that it can be launched with, or empty.
  llvm::SmallVector<uint64_t, 3> Block;
  /// If so, the kernel's author has no way to index its shared memory.
  bool IsTritons = false;
};

/// Those of \p Comments that stand beside the kernel count, and then \p Given,
/// the values of --launch. \p Ptx is null unless the kernel was lifted.
llvm::Expected<KernelResult>
verifyKernel(const Kernel &K, const KernelDetails &Details,
             llvm::ArrayRef<SourceComment> Comments,
             llvm::ArrayRef<std::string> Given, Solver &Z3,
             const PtxFacts *Ptx = nullptr);

/// Whether \p Name is the kernel's, with or without its namespaces, template
/// arguments and parameters.
bool isNamed(const Kernel &K, llvm::StringRef Name);

} // namespace gpubounds
