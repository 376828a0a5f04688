// Steers how many registers ptxas gives to a variant.
#pragma once

#include "llvm/IR/Function.h"

namespace gpubounds {

/// Makes sure that a kernel's variant builds, and launches wherever the
/// original does. If it \p HasStandIn, that other variant may do the latter.
void setLaunchBounds(llvm::Function &Variant, llvm::StringRef Original,
                     bool IsRelocatable, bool HasStandIn);

/// The kernel that \p Variant was given launch bounds for, or null.
llvm::Function *originalOf(llvm::Function &Variant);

/// For after the optimiser. It gives large variants the occupancy of their
/// originals, or with no \p Ptxas keeps them from spilling. It also lets the
/// linker merge equal variants.
void finishVariants(llvm::Module &M, llvm::StringRef Ptxas);

} // namespace gpubounds
