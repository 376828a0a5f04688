// Warns about launches that the host code shows to fault. It never removes a
// check.
#pragma once

#include "Host/HostPass.h"
#include "Host/Registration.h"

namespace gpubounds {

void checkLaunches(llvm::Module &M, llvm::FunctionAnalysisManager &FAM,
                   const Registration &Kernels, WarningLevel Level, Solver &Z3,
                   SourceMap &Sources, Diagnostics &Out);

} // namespace gpubounds
