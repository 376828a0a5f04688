// Steers how many registers ptxas gives to a variant.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Makes sure that a kernel's variant builds, and launches wherever the
/// original does. If it \p HasStandIn, that other variant may do the latter.
void setLaunchBounds(llvm::Function &Variant, bool IsRelocatable,
                     bool HasStandIn);

/// Keeps large variants from spilling. It runs once loops are unrolled.
struct KeepRegistersPass : llvm::PassInfoMixin<KeepRegistersPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

} // namespace gpubounds
