// Has the driver write a light core dump into a pipe when a kernel faults.
//
// The driver must then not abort, as the program may want to handle the error.
// But so it lets the GPU go on, and for up to half a second its calls succeed.
// After that it gives another error for an assertion or a trap than it
// otherwise would. The hooks hide both from the program.
#pragma once

#include "Runtime/Report/CoreDump.h"
#include "Runtime/Report/StallProbe.h"

#include <condition_variable>

namespace gpubounds {

class CoreDumps {
public:
  /// \p OnUnheard is called, in another thread, a while after a fault.
  CoreDumps(const Driver &Cuda, Contexts &Known,
            std::function<void()> OnUnheard)
      : Cuda(Cuda), Known(Known), OnUnheard(std::move(OnUnheard)) {}

  /// The driver has just been initialised, and has no context yet. Every call
  /// that waits for the GPU must pass through guard().
  void start();
  /// A profiler is starting. Beside one, the driver hangs in a dump. To change
  /// its settings now would make the profiler fail.
  void stop() { IsStopped = true; }
  /// The program sets up dumps of its own.
  void leave() { IsOn = false; }
  /// The driver is about to load the debugger that writes dumps. False if it
  /// must not.
  bool beforeDebugger();
  /// Lets a fault in the last kernels show, and has none dumped after that. The
  /// driver would crash if it shut down meanwhile.
  void beforeExit();
  /// Says whether there are dumps.
  bool watch(Context &In);
  void forget(CUcontext Handle);

  struct CallTraits {
    bool Waits = false, IsRepeatable = false;
  };
  /// Gives the status that \p Call would have had with no dump.
  template <class Function> int guard(const Function &Call, CallTraits Is) {
    unsigned Before = Steps.load(std::memory_order_acquire);
    int Status = Call();
    if (Is.Waits && Status == CUDA_SUCCESS)
      afterWait();
    unsigned After = Steps.load(std::memory_order_acquire);
    if (!After)
      return Status;
    bool IsEarly = (After != Before || After % 2) && !isFault(Status);
    Outcome Latest = outcome();
    // What it waits for may be in another context than the current one.
    if (IsEarly && Is.IsRepeatable)
      Status = Call();
    return correct(Status, Latest, IsEarly);
  }

  bool hasBegun() const { return Steps.load(std::memory_order_acquire); }
  struct Outcome {
    unsigned Number = 0; ///< Contexts may fault one after another.
    CUresult Error = CUDA_SUCCESS;
    /// The driver has not given the error, so the hooks do.
    bool IsWithheld = false;
    std::optional<DumpedFault> Fault;
  };
  /// That of the latest dump. If one has begun, this waits for its end.
  Outcome outcome();

private:
  /// Whether \p Status ends a context for good.
  static bool isFault(int Status);
  int correct(int Status, const Outcome &Latest, bool IsEarly) const;
  void afterWait();
  void probe(Context &In, std::chrono::milliseconds Patience);
  void watchDebugger();
  bool openPipe();
  void readAll();
  std::string readOne() const;
  void settle(std::optional<DumpedFault> Fault);
  CUresult awaitError();

  const Driver &Cuda;
  Contexts &Known;
  StallProbe Probe{Cuda};
  const std::function<void()> OnUnheard;
  std::atomic<bool> HasStarted{false}, IsOn{false}, IsStopped{false};
  /// The debugger has started, and its first dump has not.
  std::atomic<bool> IsCollecting{false};
  /// Rises when a dump begins, and again when its error has come.
  std::atomic<unsigned> Steps{0};
  std::mutex Lock;
  std::condition_variable HasEnded;
  std::set<CUcontext> Watched;
  int Pipe[2] = {-1, -1};
  Outcome Result;
};

} // namespace gpubounds
