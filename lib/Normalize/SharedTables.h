// clang keeps the initialiser of `float *t[2] = {a, b}` in a constant, though
// the address of a __shared__ array is not known until a block starts.
#pragma once

#include "llvm/ADT/SetVector.h"

namespace llvm {
class Constant;
class Function;
class GlobalVariable;
class Module;
} // namespace llvm

namespace gpubounds {

/// The variables that \p Root names, and with \p FollowsInitialisers those that
/// theirs name.
llvm::SmallSetVector<llvm::GlobalVariable *, 4>
variablesIn(llvm::Constant &Root, bool FollowsInitialisers);

/// Has \p F fill a local in place of each such constant that it uses.
void localiseSharedTables(llvm::Function &F);

/// Does so for all that the optimiser has left, which ptxas would refuse.
void removeSharedTables(llvm::Module &M);

} // namespace gpubounds
