// Takes a launch in a stream through its stages: identify, resolve bounds,
// judge, submit, record.
#pragma once

#include "Runtime/Launch/Stages.h"

#include <pthread.h>

namespace gpubounds {

class Launcher : LaunchStages {
public:
  explicit Launcher(const LaunchStages &Stages);

  /// Makes \p Call, or starts a variant in its place.
  int launch(const CudaCall &Call, LaunchRequest Request);
  /// The program has loaded a kernel.
  void preload(const KernelName &Given);
  /// For this thread's launches, until the next call.
  void setViews(const View *First, size_t Count);

private:
  struct Binding;
  struct ThreadState;

  ThreadState &threadState();
  Binding *bind(ThreadState &Thread, const KernelName &Given,
                bool IsLaunched = true);
  int run(const CudaCall &Call, LaunchRequest &Request, Binding *Bound,
          ThreadState &Thread, bool IsCaptured);
  LaunchOutcome check(Binding &Bound, const LaunchRequest &Request,
                      const Place &Where, Workspace &Work);
  void record(Binding &Bound, LaunchOutcome Result, int Status,
              const LaunchConfig &Config, const Place &Where);

  /// Not thread_local, whose objects die before static destructors launch.
  pthread_key_t ThreadKey;
};

} // namespace gpubounds
