// Has the driver write a light core dump into a pipe when a kernel faults.
//
// The driver must then not abort, as the program may want to handle the error.
// But so it lets the GPU go on, and for up to half a second its calls succeed.
// After that it gives another error for an assertion or a trap than it
// otherwise would. The hooks hide both from the program.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/CoreDump.h"

#include <condition_variable>

namespace gpubounds {

class CoreDumps {
public:
  /// \p OnUnheard is called, in another thread, a while after a fault.
  CoreDumps(const Driver &Cuda, std::function<void()> OnUnheard)
      : Cuda(Cuda), OnUnheard(std::move(OnUnheard)) {}

  /// The driver has just been initialised, and has no context yet. Every call
  /// that waits for the GPU must pass through guard().
  void start();
  /// A profiler is starting. Beside one, the driver hangs in a dump. To change
  /// its settings now would make the profiler fail.
  void stop() { IsStopped = true; }
  /// Then the driver must not find the library that writes dumps.
  bool mustFail() const { return IsOn && IsStopped; }
  /// Says whether there are dumps.
  bool watch(Context &In);
  void forget(CUcontext Handle);

  /// Gives the status that \p Call would have had with no dump.
  template <class Function> int guard(const Function &Call) {
    bool WasRaised = Now.load(std::memory_order_acquire) == Stage::Raised;
    int Status = Call();
    return hasBegun() ? correct(Status, WasRaised) : Status;
  }

  bool hasBegun() const {
    return Now.load(std::memory_order_acquire) != Stage::Quiet;
  }
  struct Outcome {
    CUresult Error = CUDA_SUCCESS;
    std::optional<DumpedFault> Fault;
  };
  /// Once a dump has begun, this waits for its end.
  const Outcome &outcome();

private:
  enum class Stage {
    Quiet,
    Reading,
    Raised,
    Withheld, ///< The driver has not given the error, so the hooks do.
  };

  int correct(int Status, bool WasRaised);
  bool openPipe();
  void read();
  CUresult awaitError();

  const Driver &Cuda;
  const std::function<void()> OnUnheard;
  std::atomic<bool> HasStarted{false}, IsOn{false}, IsStopped{false};
  std::atomic<Stage> Now{Stage::Quiet};
  std::mutex Lock;
  std::condition_variable HasEnded;
  std::set<CUcontext> Watched;
  int Pipe[2] = {-1, -1};
  Outcome Result;
};

} // namespace gpubounds
