#include "Runtime/Report/StallProbe.h"

#include <thread>

namespace gpubounds {

void ProbeAllowance::charge(Clock::time_point Start, Clock::time_point End) {
  constexpr int TimePerProbeTime = 200;
  constexpr auto LongestSingle = std::chrono::milliseconds(8);
  Clock::duration Took = End - Start + Clock::duration(1),
                  Interval = Took * TimePerProbeTime;
  Spare = std::min(MostSpare, Spare + (Start - LastEnd) / Interval);
  Spare = std::max<int64_t>(0, Spare - 1 - Took / LongestSingle);
  LastEnd = End;
  OpensAt = Spare ? End : End + Interval;
}

void StallProbe::run(Context &In, Clock::duration Patience,
                     const std::function<bool()> &IsFaulting) {
  if (!Cuda.FillRows || !Cuda.QueryStream)
    return;
  RelaxedCapture Relaxed(Cuda);
  std::unique_lock Locked(Lock);
  if (!In.ProbeAt &&
      (!In.probeStream() || Cuda.cuMemAlloc(&In.ProbeAt, Padding)))
    return;
  Locked.unlock();
  auto Start = Clock::now();
  auto IsRunning = [&] {
    return Cuda.QueryStream(In.probeStream()) == CUDA_ERROR_NOT_READY;
  };
  // The driver fills rows with a kernel, which it has loaded already.
  if (!IsRunning())
    Cuda.FillRows(In.ProbeAt, /*Pitch=*/16, 0, /*Width=*/1, /*Height=*/2,
                  In.probeStream());
  while (IsRunning() && (Clock::now() < Start + Patience || IsFaulting()))
    std::this_thread::yield();
  Locked.lock();
  Allowance.charge(Start, Clock::now());
}

} // namespace gpubounds
