// A kernel's last launch. The next is often the same, and then only the driver
// has to be asked whether the buffers are still there.
#pragma once

#include "Runtime/Launch/Stages.h"

namespace gpubounds {

class LaunchCache {
public:
  /// \p Work has just been planned, when there had been \p Losses. Its lists
  /// are taken.
  void keep(const Context &In, const LoadedKernel &K, Variant Planned,
            Workspace &Work, uint64_t Losses);
  void forget() { NumLosses = 0; }
  bool covers(const Kernel &K, const LaunchRequest &Request, Workspace &Work,
              const Place &Where, const Allocations &Memory) const;

  Variant Chosen = Variant::Original;
  std::vector<uint64_t> Extras;

private:
  uint64_t NumLosses = 0; ///< 0 if it covers nothing.
  std::vector<abi::PointerOrigin> Origins;
  LaunchConfig Config{};
  Place Launched;
  std::vector<Wide> Fields;
  /// Addresses, and the driver's ids for what lay there.
  std::vector<std::pair<uint64_t, uint64_t>> Ids;
};

} // namespace gpubounds
