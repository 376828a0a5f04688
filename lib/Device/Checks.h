// Puts the checks into a variant.
#pragma once

#include "Device/Overflows.h"
#include "Prover/Prover.h"

namespace gpubounds {

constexpr llvm::StringLiteral RecordFaultSymbol = "__gpubounds_record_fault";

/// An array with a count of faults for each site, and the kernel's first site.
struct Counters {
  llvm::Constant *Array;
  unsigned First;
};

/// Checks each access whose verdict is weaker than \p Trusted. An access that
/// fails is recorded and skipped, and if it is a read it gives zero.
void insertChecks(KernelVariant &Variant, const KernelProof &Proof,
                  Verdict Trusted, Counters Counts,
                  RiskyOperations &Operations);

} // namespace gpubounds
