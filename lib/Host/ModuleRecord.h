// Makes an object known to the runtime for as long as it is loaded.
#pragma once

#include "Host/Registration.h"

namespace gpubounds {

constexpr llvm::StringLiteral ModuleRecordName = "__gpubounds_module",
                              AddStubName = "__gpubounds_add_stub";

/// \p CallSites are the texts of the object's call sites.
void registerModule(llvm::Module &M, const Registration &Kernels,
                    llvm::StringRef CallSites, llvm::StringRef RuntimePath);

} // namespace gpubounds
