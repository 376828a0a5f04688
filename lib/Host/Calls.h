// What the rewrites of host code need to know of calls.
#pragma once

#include "llvm/ADT/DenseMap.h"
#include "llvm/ADT/SmallVector.h"

namespace llvm {
class CallBase;
class Function;
class Instruction;
class Module;
} // namespace llvm

namespace gpubounds {

/// Whether \p F is a function of cudart or of the driver that gives a status.
bool isCudaCall(const llvm::Function &F);

/// Where code can go that runs only after \p Call has returned.
llvm::Instruction *afterReturn(llvm::CallBase &Call);
/// Where \p Call goes on, also if it throws and that is caught or cleaned up.
llvm::SmallVector<llvm::Instruction *, 2> exitsOf(llvm::CallBase &Call);

/// Each recursive function, with one that stands for its whole cycle. A larger
/// frame there, or a lost tail call, could overflow the program's stack.
using Cycles = llvm::DenseMap<const llvm::Function *, const llvm::Function *>;
Cycles findCycles(llvm::Module &M);

} // namespace gpubounds
