// Evaluates a kernel's contract on a launch, and launches the variant it calls
// for.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Launch/History.h"
#include "Runtime/Options.h"

#include <pthread.h>

namespace gpubounds {

class Launcher {
public:
  Launcher(const Driver &Cuda, const RuntimeOptions &Options, Modules &Code,
           Contexts &Known, Allocations &Memory, History &Past);

  /// False if the original is to run.
  bool launch(const Module *Caller, const abi::Launch &Request,
              const abi::CallChain &Where);

  /// Makes each thread look its kernels up, and copy their attributes, again.
  void invalidate() { ++Epoch; }

private:
  struct Binding;
  struct ThreadState;

  ThreadState &threadState();
  Binding *bind(ThreadState &Thread, const Module *Caller,
                const void *Function);
  bool contractHolds(ThreadState &Thread, Binding &Bound);
  bool launchVariant(ThreadState &Thread, const Binding &Bound, Variant Chosen,
                     const abi::Launch &Request);
  CUresult submit(CUfunction Function, const abi::Launch &Request,
                  void **Arguments) const;
  bool copyAttributes(LoadedKernel &K, CUfunction To) const;
  void trace(const char *Ran, const Kernel &K) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Modules &Code;
  Contexts &Known;
  Allocations &Memory;
  History &Past;
  std::atomic<uint64_t> Epoch{1};
  /// Not thread_local, whose objects die before static destructors launch.
  pthread_key_t ThreadKey;
};

} // namespace gpubounds
