// Has kernels and device variables link as they do under nvcc.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

struct LinkagePass : llvm::PassInfoMixin<LinkagePass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
  static bool isRequired() { return true; }
};

} // namespace gpubounds
