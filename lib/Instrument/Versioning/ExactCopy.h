// A thread that comes back from an inspection must meet its warp again, which
// takes more instructions than the check does. So it does not come back: it
// goes on in a copy of the kernel, which has all the inspections.
#pragma once

#include "llvm/ADT/ArrayRef.h"

namespace llvm {
class BranchInst;
class Function;
} // namespace llvm

namespace gpubounds {

class KernelAccesses;

/// \p Sites are the accesses that get checks.
bool suitsExactCopy(const KernelAccesses &Kernel,
                    llvm::ArrayRef<unsigned> Sites);

/// A thread that takes \p Branch to its first successor is to go over.
void markAsCheck(llvm::BranchInst &Branch, bool IsCheck = true);

/// The exact copy always takes \p Branch to its first successor, so that it has
/// no fast copies.
void markAsEntryTest(llvm::BranchInst &Branch);
/// Before the checks go in. What is added later is worked out again in the
/// copy, so that it takes no registers in the kernel.
void markOwnCode(llvm::Function &Variant);

void moveInspectionsToExactCopy(llvm::Function &Variant);
/// Null if it has none.
llvm::Function *exactCopyOf(llvm::Function &Variant);

} // namespace gpubounds
