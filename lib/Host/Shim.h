// Links Intercept/Shim.cpp into a host module.
#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gpubounds {

llvm::Expected<llvm::StringSet<>> shimFunctions();

/// Adds what \p M uses of the shim.
llvm::Error linkShim(llvm::Module &M);

} // namespace gpubounds
