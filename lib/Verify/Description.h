// Launch descriptions: "y holds n floats, n > 0, grid is (n+255)/256".
#pragma once

#include "Prover/FaultFinder.h"

#include "llvm/Support/Error.h"

namespace gpubounds {

/// A line of statements, from a comment or a flag.
struct DescriptionLine {
  Location Where; ///< Of its first character.
  std::string Text;
};

/// The "// gpubounds:" comments in \p Source above \p Kernel or at its start.
std::vector<DescriptionLine> commentsBeside(llvm::StringRef Source,
                                            const Location &Kernel);

struct DescribedLaunch {
  LaunchFamily Family;
  bool HasGrid = false, HasBlock = false, HasShared = false;
};

/// The error points at a statement that is malformed, or that no launch which
/// meets the earlier ones can meet.
llvm::Expected<DescribedLaunch>
readDescription(llvm::ArrayRef<DescriptionLine> Lines, const Kernel &K,
                const KernelDetails &Details, Logic &L, ModelFinder &Models);

} // namespace gpubounds
