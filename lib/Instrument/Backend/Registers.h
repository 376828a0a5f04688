// Steers how many registers ptxas gives to a variant.
#pragma once

#include "Format/Descriptor.h"
#include "Instrument/Backend/Assembler.h"

#include "llvm/IR/Function.h"

namespace gpubounds {

class KernelVariant;

/// On a kernel whose machine code is there already, how many registers that
/// has. ptxas may choose more for its lifted form.
constexpr llvm::StringLiteral KnownRegisters = "gpubounds-registers";

/// Makes sure that a kernel's variant builds, and launches wherever the
/// original does. For the residual one, the full one may do the latter.
void setLaunchBounds(KernelVariant &Copy, const Kernel &Original,
                     bool IsRelocatable, Variant Kind);

/// Removes setmaxnreg, whose counts leave no room for checks. Each warp then
/// keeps the registers with which it starts.
void keepRegistersFixed(llvm::Function &Copy);

/// The kernel that \p Variant was given launch bounds for, or null.
llvm::Function *originalOf(llvm::Function &Variant);

/// For after the optimiser. It gives the occupancy of their originals to the
/// variants that usually run, are large, have an exact copy, or whose blocks
/// may wait for each other. It also lets the linker merge equal variants.
void finishVariants(llvm::Module &M, const Assembler &Tools);

} // namespace gpubounds
