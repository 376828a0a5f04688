#pragma once

#include "Analysis/Accesses.h"

#include "llvm/ADT/SmallPtrSet.h"

namespace gpubounds {

/// The instructions that decide where one of \p Checked falls, or whether it is
/// made. An overflow in any other cannot let a bad access past its check.
llvm::SmallPtrSet<llvm::Instruction *, 32>
decidingInstructions(const KernelAccesses &Kernel,
                     llvm::ArrayRef<const Access *> Checked);

} // namespace gpubounds
