// Tries part of a module on the back end and ptxas, for what only they know.
#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Support/Error.h"

namespace llvm {
class Function;
class GlobalValue;
class Module;
} // namespace llvm

namespace gpubounds {

struct RegisterUse {
  unsigned Count = 0;
  unsigned ReloadedBytes = 0; ///< From spills, in the kernel's own code.
};

struct Assembler {
  /// If it is empty, only the back end runs.
  std::string Ptxas;
  std::vector<std::string> Flags;
  unsigned OptimisationLevel = 3;
  bool IsRelocatable = false;

  /// Whether ptxas fails at a warning, which any code may cause.
  bool isStrict() const;
  /// The registers that each kernel among \p Roots takes, or the first error.
  /// It leaves \p M as it is.
  llvm::Expected<llvm::StringMap<RegisterUse>>
  assemble(llvm::Module &M, llvm::ArrayRef<llvm::Function *> Roots) const;
};

/// \p Roots, and all the functions and variables that they lead to.
llvm::SetVector<llvm::GlobalValue *>
reachedFrom(llvm::ArrayRef<llvm::Function *> Roots);

} // namespace gpubounds
