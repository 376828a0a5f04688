// The latest checked launches, for the reports that arrive after them.
#pragma once

#include "Contract/Expr.h"
#include "Runtime/Memory/Allocations.h"

#include <atomic>

namespace gpubounds {

struct LaunchFacts {
  abi::LaunchConfig Config{};
  abi::CallChain Where{};
  std::vector<Wide> Fields;
  std::vector<Buffer> Buffers; ///< By object; the other objects' are empty.
};

class History {
public:
  /// Gives the launch's number.
  uint64_t add(const LaunchFacts &Launch);
  /// Nothing if it has been overwritten.
  std::optional<LaunchFacts> find(uint64_t Number);

private:
  /// More than the driver lets a stream queue up.
  static constexpr size_t Capacity = 4096;
  struct Slot {
    std::atomic_flag IsBusy = ATOMIC_FLAG_INIT;
    uint64_t Number = 0;
    LaunchFacts Launch;
  };

  std::atomic<uint64_t> Latest{0};
  std::array<Slot, Capacity> Slots;
};

} // namespace gpubounds
