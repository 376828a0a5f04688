// Since CUDA 13, nvcc lets no other file or library stand in for a kernel.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Gives the host's stubs that linkage, if the wrapper asks for it.
struct StubLinkagePass : llvm::PassInfoMixin<StubLinkagePass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace gpubounds
