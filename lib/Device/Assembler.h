// Asks ptxas what only it knows.
#pragma once

#include "llvm/ADT/StringMap.h"
#include "llvm/ADT/StringSet.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gpubounds {

/// The registers that each of \p Kernels will take. Empty if it cannot be told.
llvm::StringMap<unsigned> countRegisters(const llvm::Module &M,
                                         const llvm::StringSet<> &Kernels,
                                         llvm::StringRef Ptxas);

} // namespace gpubounds
