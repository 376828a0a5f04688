// Steers how many registers ptxas gives to a variant.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// ptxas spills to fit in more threads if that seems cheap beside the rest of a
/// kernel, and counts each inspection as if it ran. Where there are many, this
/// tells it that one block at a time will do. It runs once loops are unrolled.
struct KeepRegistersPass : llvm::PassInfoMixin<KeepRegistersPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

} // namespace gpubounds
