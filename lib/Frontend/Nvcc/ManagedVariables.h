// __managed__, which gpubounds/nvcc.h spells as __device__ with a section.
// Unlike an annotation, a section also marks an extern declaration.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Marks them in PTX, and has the host use the address that cudart gives.
struct ManagedVariablesPass : llvm::PassInfoMixin<ManagedVariablesPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace gpubounds
