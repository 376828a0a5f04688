// The pointers and lengths of PTX instructions, which a program reaches through
// inline assembly or a builtin.
#pragma once

#include "Analysis/CallEffects.h"

namespace gpubounds {

Accesses accessesOfInlinePtx(llvm::CallBase &Call);

/// \p Name is the intrinsic's, after "llvm.nvvm.".
Accesses accessesOfPtxBuiltin(llvm::CallBase &Call, llvm::StringRef Name);

} // namespace gpubounds
