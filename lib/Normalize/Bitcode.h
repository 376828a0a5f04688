// Links gpubounds' own precompiled code into a user's module.
#pragma once

#include "llvm/ADT/ArrayRef.h"
#include "llvm/ADT/StringSet.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class Module;
} // namespace llvm

namespace gpubounds {

/// Adds the functions that \p M declares and \p Bitcode defines, as internal.
llvm::Error linkBitcode(llvm::Module &M, llvm::ArrayRef<uint8_t> Bitcode);

/// The functions that \p Bitcode defines.
llvm::Expected<llvm::StringSet<>> functionsIn(llvm::ArrayRef<uint8_t> Bitcode);

/// For a linked function, which is optimised already. It is then not inlined.
/// linkBitcode does this to the cold ones.
void hideFromOptimiser(llvm::Function &F);
/// Undoes that after the optimiser, so that the back end does its best.
void showToBackEnd(llvm::Module &M);

} // namespace gpubounds
