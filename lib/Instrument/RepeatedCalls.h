// A clean copy inlines __noinline__ functions too, since the prover needs that.
// Variants made from it would have each body once for each call, where the
// original has it once. So beyond a size, they are made from a compact copy,
// which keeps those calls.
#pragma once

#include "Normalize/Normalizer.h"
#include "Prover/Prover.h"

namespace gpubounds {

/// A clean copy, and all that the prover has found.
struct ProvedCopy {
  std::unique_ptr<KernelAccesses> Accesses;
  KernelProof Proof;
  /// Those of Accesses, with what the proof asks of each.
  std::vector<Object> Objects;
  LaunchObligations AtLaunch;
};

/// Whether the user has asked that \p F is not inlined.
bool isKeptApart(const llvm::Function &F);

/// Whether \p Whole, the clean copy of \p Original, has inlined such a
/// function, is large, and needs variants that could do without that.
bool mayBeCompacted(llvm::Function &Original, const ProvedCopy &Whole);

/// Whether the variants of \p Compact are much smaller than those of \p Whole,
/// and would find the same faults. \p Copies has made \p Whole.
bool isWorthCompacting(const ProvedCopy &Whole, const KernelAccesses &Compact,
                       Normalizer &Copies);

/// If the contract of \p Whole leaves nothing to check, gives it to \p Compact,
/// so that the original still runs. False if it should, but cannot.
bool shareProof(const ProvedCopy &Whole, ProvedCopy &Compact);

} // namespace gpubounds
