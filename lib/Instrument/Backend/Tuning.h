#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// After the optimiser: gives each variant what the checks have cost it, and
/// its original has.
void tuneVariants(llvm::Module &M, llvm::FunctionAnalysisManager &FAM);

} // namespace gpubounds
