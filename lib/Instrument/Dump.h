// Writes what the prover is given and what it asks, for -gpubounds-dump.
#pragma once

#include "Solver/Solver.h"

#include "llvm/IR/Function.h"
#include "llvm/Support/Error.h"

namespace gpubounds {

/// Writes \p Clean to PREFIX.SYMBOL.ll, as a module that opt can read. \p Z3
/// puts its next queries beside it.
llvm::Error startDump(llvm::StringRef Prefix, const llvm::Function &Original,
                      const llvm::Function &Clean, Solver &Z3);

} // namespace gpubounds
