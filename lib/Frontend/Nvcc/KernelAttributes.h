// __cluster_dims__, __block_size__ and __maxnreg__, which gpubounds/nvcc.h
// spells as annotations.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Turns them into the back end's attributes, before the variants are cloned.
struct KernelAttributesPass : llvm::PassInfoMixin<KernelAttributesPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace gpubounds
