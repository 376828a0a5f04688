// Turns PTX into IR that does the same. Integers, predicates, branches, calls
// and addresses become instructions. All else stays as it is, in inline PTX.
#pragma once

#include "Ptx/Syntax.h"

#include "llvm/ADT/STLFunctionalExtras.h"

namespace llvm {
class GlobalVariable;
class LLVMContext;
class Module;
} // namespace llvm

namespace gpubounds::ptx {

/// Of a kernel and the functions that it calls.
constexpr size_t MostStatements = 100000;

/// Triton's programs have no way to index it.
constexpr llvm::StringLiteral TritonsMemory = "global_smem";

/// Gives a module with \p Kernel and what that uses, for \p Architecture, or
/// the reason why there is none. Code from a file that \p IsLibrary gets its
/// caller's position.
llvm::Expected<std::unique_ptr<llvm::Module>>
lift(const Listing &Whole, llvm::StringRef Kernel, llvm::StringRef Architecture,
     llvm::function_ref<bool(llvm::StringRef)> IsLibrary,
     llvm::LLVMContext &Context);

/// The name that the PTX has for \p Lifted, if that only stands for a variable
/// in global or constant memory. It has no content of its own.
llvm::StringRef borrowedName(const llvm::GlobalVariable &Lifted);

} // namespace gpubounds::ptx
