// Launch descriptions: "y holds n floats, n > 0, grid is (n+255)/256".
#pragma once

#include "Prover/Counterexamples/FaultFinder.h"
#include "Tools/Verify/Comments.h"

#include "llvm/Support/Error.h"

namespace gpubounds {

struct DescribedLaunch {
  LaunchFamily Family;
  bool HasGrid = false, HasBlock = false, HasShared = false;
};

/// The error points at a statement that is malformed, or that no launch which
/// meets the earlier ones can meet.
llvm::Expected<DescribedLaunch>
readDescription(llvm::ArrayRef<DescriptionLine> Lines, const Kernel &K,
                const KernelDetails &Details, const Names &Known, Logic &L,
                ModelFinder &Models);

} // namespace gpubounds
