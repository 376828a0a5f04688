// The runtime's one instance: its parts, and the stages of a process's life.
#pragma once

#include "Runtime/Launch/Launcher.h"
#include "Runtime/Report/Faults.h"

namespace gpubounds {

class Runtime {
public:
  /// Never destroyed, since static destructors may still call CUDA.
  static Runtime &instance();

  Module *addModule(const abi::ModuleRecord &Record, uint32_t &CallSiteBase);
  void removeModule(const Module &M);
  bool launch(const Module *Caller, const abi::Launch &Request,
              const abi::CallChain &Where);
  void allocated(void *Pointer, uint64_t Bytes, const abi::CallChain &Where);
  void freeing(void *Pointer);
  void afterCall();
  void beforeReset();
  void attributesChanged() { Launches.invalidate(); }

private:
  Runtime();
  bool isActive() const { return !IsInert.load(std::memory_order_relaxed); }
  void startWatching();
  void watch();
  void atExit();

  RuntimeOptions Options;
  Driver Cuda;
  CallSites Sites;
  Modules Code;
  Contexts Known{Cuda};
  Allocations Memory{Cuda};
  History Past;
  Launcher Launches{Cuda, Options, Code, Known, Memory, Past};
  FaultCollector Faults{Cuda, Options, Known, Past, Sites};
  /// Set in a forked child, and once CUDA may have shut down.
  std::atomic<bool> IsInert{false};
  std::atomic<bool> HasUsedCuda{false};
  std::once_flag ExitHandler, Watching;
};

} // namespace gpubounds
