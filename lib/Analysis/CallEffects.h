// What the calls that remain in a clean copy do to memory.
#pragma once

#include "Analysis/Accesses.h"

namespace llvm {
class CallBase;
class Type;
} // namespace llvm

namespace gpubounds {

Access typedAccess(llvm::Instruction &I, AccessKind Kind, llvm::Value *Pointer,
                   llvm::Type *Accessed);

llvm::SmallVector<Access, 2> accessesOfCall(llvm::CallBase &Call);

/// False for NVIDIA's floating-point routines, which are trusted and large.
bool isWorthInlining(const llvm::Function &Callee);

/// Whether \p Callee is part of NVIDIA's libdevice.
bool isLibraryRoutine(const llvm::Function &Callee);

} // namespace gpubounds
