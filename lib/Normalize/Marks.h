// What the rewrites note in a clean copy, for later stages to ask.
#pragma once

#include "llvm/IR/InstrTypes.h"

namespace gpubounds {

/// Whether overflow in \p I is undefined in the source.
bool isSignedOperation(const llvm::Instruction &I);
/// Gives \p I the flags that were stripped from it.
void restoreFlags(llvm::Instruction &I);

/// If \p Pointer was loaded from a table, the root that it is known to come
/// from.
llvm::Value *rootBehind(const llvm::Value &Pointer);
/// Whether \p V is such a pointer, or a store into a table that is followed.
bool staysInItsObject(const llvm::Value &V);

/// Whether \p Call is indirect, and is reached only by a pointer to a function
/// of another module.
bool isPromotionFallback(const llvm::CallBase &Call);

/// The longest array that is taken for one of dimensions.
constexpr unsigned MostDimensions = 25;
/// Whether \p Header starts what is left of a loop over such an array.
bool isPeeled(const llvm::BasicBlock &Header);
/// Whether \p Access is one of several copies from such a loop.
bool isPeeled(const llvm::Instruction &Access);

} // namespace gpubounds
