// Turns a call through a pointer into direct calls of what it may point to.
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class CallBase;
class Function;
} // namespace llvm

namespace gpubounds {

/// Tests each indirect call in \p F against those of \p Targets that have its
/// type. The call itself stays, for any other target.
bool promoteIndirectCalls(llvm::Function &F,
                          llvm::ArrayRef<llvm::Function *> Targets);

/// Whether \p Call is indirect, and is reached only by a pointer to a function
/// of another module.
bool isPromotionFallback(const llvm::CallBase &Call);

} // namespace gpubounds
