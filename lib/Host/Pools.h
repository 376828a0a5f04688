// Sends what pools give out and take back to the runtime.
#pragma once

#include "llvm/ADT/SmallVector.h"

namespace llvm {
class CallBase;
class Module;
} // namespace llvm

namespace gpubounds {

bool usesRegions(const llvm::Module &M);

/// Puts the shim's functions in place of the empty ones of the public header,
/// and has CUB's caching allocator call them too. Gives the calls.
llvm::SmallVector<llvm::CallBase *> connectPools(llvm::Module &M);

} // namespace gpubounds
