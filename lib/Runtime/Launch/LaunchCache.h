// A kernel's launches that have come more than once, as each layer's do in a
// model. For those, only the driver has to be asked whether the buffers are
// still there.
#pragma once

#include "Runtime/Launch/Stages.h"

namespace gpubounds {

class LaunchCache {
public:
  struct Plan {
    Variant Chosen = Variant::Original;
    LaunchFacts Launch;
    std::vector<abi::PointerOrigin> Origins;
    std::vector<uint64_t> Extras;
    /// Addresses, and the driver's ids for what lay there.
    std::vector<std::pair<uint64_t, uint64_t>> Ids;
    /// Allocations::numChanges, if a new neighbour would change the bounds.
    std::optional<uint64_t> NumChanges;
    uint64_t ProofsAsOf = 0;
  };

  /// The plan for \p Work's header, fields and origins, if one still holds.
  Plan *find(Workspace &Work, const Allocations &Memory, const Proofs &Jit);
  /// \p Work has been planned since find was last called.
  void keep(const Context &In, const LoadedKernel &K, Variant Chosen,
            Workspace &Work, const Allocations &Memory);
  void forget() { Plans.clear(); }

private:
  std::unordered_map<uint64_t, Plan> Plans; ///< By a hash.
  /// As find last saw them.
  uint64_t Hash = 0, NumBoundsChanges = 0, NumChanges = 0, ProofsAsOf = 0;
};

} // namespace gpubounds
