// Tells the runtime how host code made the pointers that it gives to kernels. A
// pointer that was stepped out of its buffer is then judged against that one.
#pragma once

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace gpubounds {

/// It follows pointers through steps, arguments, results and local memory.
/// Gives the calls that it has added and that may make a report.
llvm::SmallVector<llvm::CallBase *> traceOrigins(llvm::Module &M);

} // namespace gpubounds
