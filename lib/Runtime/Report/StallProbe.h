// With dumps on, a bad store does not fail its kernel. If that kernel then
// ends, a wait for it succeeds before the driver has heard of the fault. But
// the GPU has stopped by then, so a kernel that is launched after the wait
// stalls.
#pragma once

#include "Runtime/Launch/Contexts.h"

#include <chrono>

namespace gpubounds {

/// Lets the first few probes after a pause all be made, and then keeps them to
/// a small share of the host's time.
class ProbeAllowance {
public:
  using Clock = std::chrono::steady_clock;

  bool isOpenAt(Clock::time_point Now) const {
    return Now >= OpensAt.load(std::memory_order_relaxed);
  }
  void charge(Clock::time_point Start, Clock::time_point End);

private:
  static constexpr int64_t MostSpare = 32;
  int64_t Spare = MostSpare;
  Clock::time_point LastEnd;
  std::atomic<Clock::time_point> OpensAt{};
};

class StallProbe {
public:
  using Clock = ProbeAllowance::Clock;

  explicit StallProbe(const Driver &Cuda) : Cuda(Cuda) {}

  bool isAffordable() const { return Allowance.isOpenAt(Clock::now()); }
  /// Waits for a kernel to run in \p In, which is current. Other streams may
  /// fill the GPU, so a stall is no proof of a fault, and it gives up after \p
  /// Patience unless \p IsFaulting gives true.
  void run(Context &In, Clock::duration Patience,
           const std::function<bool()> &IsFaulting);

private:
  const Driver &Cuda;
  std::mutex Lock;
  ProbeAllowance Allowance;
};

} // namespace gpubounds
