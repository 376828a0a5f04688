// The shim for an object that another compiler has made. That object's calls of
// CUDA are renamed to the functions here.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Module;
} // namespace llvm

namespace gpubounds {

/// For each of the symbols \p Used that gpubounds attends to, defines one with
/// \p Prefix before it in the empty module \p M. Gives those symbols.
llvm::Expected<std::vector<std::string>>
addStandIns(llvm::Module &M, llvm::ArrayRef<llvm::StringRef> Used,
            llvm::StringRef Prefix, llvm::StringRef Companions,
            llvm::StringRef RuntimePath);

} // namespace gpubounds
