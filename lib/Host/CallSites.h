// Keeps track of the source lines that lead to each CUDA call, so that reports
// can name them in a program without debug information.
#pragma once

#include "Analysis/SourceMap.h"

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace gpubounds {

/// Marks the user's calls that can lead to one of \p Targets. Gives the texts
/// of the sites, as ModuleRecord holds them.
std::string markCallSites(llvm::Module &M,
                          llvm::ArrayRef<llvm::CallBase *> Targets,
                          SourceMap &Sources);

} // namespace gpubounds
