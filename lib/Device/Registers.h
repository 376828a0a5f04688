// Steers how many registers ptxas gives to a variant.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Makes sure that a kernel's variant builds, and launches wherever the
/// original does. If it \p HasStandIn, that other variant may do the latter.
void setLaunchBounds(llvm::Function &Variant, bool IsRelocatable,
                     bool HasStandIn);

/// Keeps large variants from spilling, and lets the linker merge equal ones. It
/// runs after the optimiser.
struct FinishVariantsPass : llvm::PassInfoMixin<FinishVariantsPass> {
  llvm::PreservedAnalyses run(llvm::Module &M, llvm::ModuleAnalysisManager &);
};

} // namespace gpubounds
