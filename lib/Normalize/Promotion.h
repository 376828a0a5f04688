// Turns local variables into SSA values without losing a bad access.
#pragma once

#include "llvm/IR/PassManager.h"

namespace gpubounds {

/// Runs SROA on the allocas whose every use is visibly in bounds. SROA would
/// delete an access that is not. Returns whether anything changed.
bool promoteSafeLocals(llvm::Function &F, llvm::FunctionAnalysisManager &FAM);

/// SROA would give an index that is not initialised whatever value suits it.
void freezeUninitialised(llvm::Function &F);

/// Copies each by-value struct that the kernel writes to into a local, so that
/// the parameters themselves always hold what the host passed.
void copyWrittenParameters(llvm::Function &Kernel);

} // namespace gpubounds
