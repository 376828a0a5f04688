#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Has kernels and device variables link as they do under nvcc.
llvm::PreservedAnalyses linkLikeNvcc(llvm::Module &M);

} // namespace gpubounds
