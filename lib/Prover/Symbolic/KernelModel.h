// Describes a kernel's unproved accesses exactly, for the host compilation and
// the verifier to find faults in.
#pragma once

#include "Analysis/Accesses.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace gpubounds {

/// Fills in the Model of \p K and of those of its sites that \p IsWanted.
void addModel(KernelAccesses &Accesses, Kernel &K,
              llvm::function_ref<bool(const Access &)> IsWanted);

} // namespace gpubounds
