#include "Runtime/Launch/History.h"

namespace gpubounds {

uint64_t History::add(const LaunchFacts &Launch) {
  uint64_t Number = ++Latest;
  Slot &S = Slots[Number % Capacity];
  // A launch never waits. At worst, its report lacks the launch.
  if (!S.IsBusy.test_and_set(std::memory_order_acquire)) {
    S.Number = Number;
    S.Launch = Launch;
    S.IsBusy.clear(std::memory_order_release);
  }
  return Number;
}

std::optional<LaunchFacts> History::find(uint64_t Number) {
  Slot &S = Slots[Number % Capacity];
  std::optional<LaunchFacts> Found;
  if (!S.IsBusy.test_and_set(std::memory_order_acquire)) {
    if (S.Number == Number)
      Found = S.Launch;
    S.IsBusy.clear(std::memory_order_release);
  }
  return Found;
}

} // namespace gpubounds
