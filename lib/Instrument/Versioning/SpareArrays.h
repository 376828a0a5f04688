// An array that the exact copy could reach would not be kept in registers. So
// the copy gets a spare one, which is filled when a thread goes over.
#pragma once

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"

namespace gpubounds {

/// Whether that is possible for each array that might be kept in registers.
bool canSpareArrays(llvm::Function &Clean);

/// Gives the spare of each such array. From then on, each pointer into one is a
/// chain of steps from its start.
llvm::MapVector<llvm::Value *, llvm::AllocaInst *>
addSpareArrays(llvm::Function &Variant);
void fillSpare(llvm::AllocaInst &Spare, llvm::Value &Array,
               llvm::IRBuilder<> &B);

/// After the optimiser: takes out the fills that stood for unset arrays.
void dropUnsetBytes(llvm::Module &M);
/// After the optimiser: an array that is in memory after all needs no spare.
void dropNeedlessSpares(llvm::Function &Variant);

} // namespace gpubounds
