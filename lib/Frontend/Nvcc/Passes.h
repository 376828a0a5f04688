// The passes that give code the meaning that it has under nvcc.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// __cluster_dims__, __block_size__ and __maxnreg__, which gpubounds/nvcc.h
/// spells as annotations, become the back end's attributes before variants are
/// cloned.
llvm::PreservedAnalyses applyKernelAttributes(llvm::Module &M);

/// __managed__ is spelt as __device__ with a section, which also marks an
/// extern declaration. This marks them in PTX, and has the host use cudart's
/// address.
llvm::PreservedAnalyses manageVariables(llvm::Module &M);

/// Has kernels and device variables link as they do under nvcc.
llvm::PreservedAnalyses linkLikeNvcc(llvm::Module &M);

} // namespace gpubounds
