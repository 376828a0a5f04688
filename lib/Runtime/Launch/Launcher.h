// Launches, in a stream, the variant that a launch calls for.
#pragma once

#include "Runtime/Launch/LaunchStats.h"
#include "Runtime/Launch/Planner.h"
#include "Runtime/Launch/VariantLoader.h"
#include "Runtime/Memory/PointerTables.h"
#include "Runtime/Report/PythonBridge.h"

#include <pthread.h>

namespace gpubounds {

/// The parts of the runtime that launches and graphs both work with.
struct LaunchServices {
  const Driver &Cuda;
  const RuntimeOptions &Options;
  Modules &Code;
  Contexts &Known;
  Allocations &Memory;
  CallSites &Sites;
  Planner &Plans;
  VariantLoader &Loader;
  PointerTables &Tables;
  LaunchRecords &Past;
  LaunchStats &Launches;
  PythonBridge &Script;
};

/// For a kernel that has no descriptor.
std::string foreignName(const Driver &Cuda, const abi::Launch &Request);
void trace(const RuntimeOptions &Options, Ran How, const std::string &Name);

class Launcher : LaunchServices {
public:
  explicit Launcher(const LaunchServices &Services);

  /// False if the original is to run.
  bool launch(const Module *Caller, const abi::Launch &Request,
              const abi::CallChain &Where);

  /// The program has loaded \p Function, which is a stub unless it \p IsHandle.
  void preload(const Module *Caller, const void *Function, bool IsHandle);

  /// The driver's launches and unloads all come to the runtime.
  void trustHandles() { IsHooked = true; }
  bool isHooked() const { return IsHooked; }
  /// The call that this thread was told to make has been made.
  void originalLaunched(int Status);

private:
  struct Binding;
  struct ThreadState;

  ThreadState &threadState();
  bool launch(ThreadState &Thread, const Module *Caller,
              const abi::Launch &Given, const abi::CallChain &Where);
  Binding *bind(ThreadState &Thread, const Module *Caller,
                const abi::Launch &Request);
  bool launchAgain(Workspace &Work, Binding &Bound, const abi::Launch &Request,
                   const Place &Where);
  std::pair<Ran, Loss> launchAnew(Workspace &Work, Binding &Bound,
                                  const abi::Launch &Request,
                                  const Place &Where);
  Loss launchVariant(Workspace &Work, const Binding &Bound, Variant &Chosen,
                     const abi::Launch &Request);
  void awaitIfEarly(LoadedVariant &Launched, CUstream Stream) const;
  CUresult submit(CUfunction Function, const abi::Launch &Request,
                  void **Arguments) const;

  /// Not thread_local, whose objects die before static destructors launch.
  pthread_key_t ThreadKey;
  std::atomic<bool> IsHooked{false}, HasLost{false};
};

} // namespace gpubounds
