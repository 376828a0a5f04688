// Links Intercept/Shim.cpp into a host module.
#pragma once

#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class LLVMContext;
class Module;
} // namespace llvm

namespace gpubounds {

/// The name of what would stand in for \p Call, a function of CUDA's.
std::string wrapperOf(const llvm::Function &Call);

llvm::Expected<llvm::StringSet<>> shimFunctions();
/// The same with their types. No body is read.
llvm::Expected<std::unique_ptr<llvm::Module>>
shimDeclarations(llvm::LLVMContext &Context);

/// Adds what \p M uses of the shim.
llvm::Error linkShim(llvm::Module &M);

} // namespace gpubounds
