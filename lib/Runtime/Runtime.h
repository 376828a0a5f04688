// The runtime's one instance: its parts, and the stages of a process's life.
#pragma once

#include "Runtime/Launch/Launcher.h"
#include "Runtime/Libraries.h"
#include "Runtime/Memory/HostCalls.h"
#include "Runtime/Memory/TensorViews.h"
#include "Runtime/Memory/TorchPool.h"
#include "Runtime/Report/Culprits.h"
#include "Runtime/Report/Shutdown.h"

#include <unistd.h>

namespace gpubounds {

class Runtime {
public:
  /// Never destroyed, since static destructors may still call CUDA.
  static Runtime &instance();

  /// False if the program's calls are to go straight to CUDA.
  bool isReady() {
    return isActive() && (HasDriver.load(std::memory_order_acquire) || start());
  }

  /// Some code is of another version, and runs unchecked.
  void askForRebuild(uint32_t Version);
  bool boundsViews() const { return Options.Views; }
  uint64_t bytesOfView(const void *Tensor) {
    return Options.Views ? Views.bytesOf(Tensor) : 0;
  }
  /// All of the process's calls of the driver come to the hooks.
  void expectHooks();
  /// The driver has been initialised.
  void afterInit();
  bool hasHooks() const { return Memory.SeesAll; }

  Module *addModule(const abi::ModuleRecord &Record, uint32_t &CallSiteBase);
  void removeModule(const Module &M);
  /// For a call that waits until \p Stream is idle, if it succeeds. A null \p
  /// In is the current context.
  template <class Function>
  int synchronise(const Function &Wait, uint64_t Stream,
                  CUcontext In = nullptr) {
    uint64_t Period = Launches.endPeriod();
    int Status = Wait();
    if (Status == CUDA_SUCCESS &&
        (In || Cuda.cuCtxGetCurrent(&In) == CUDA_SUCCESS))
      Launches.synchronised(In, Stream, Period);
    return Status;
  }
  void afterCall(int Status, const char *Name, const abi::CallChain &Where);
  /// \p Call ends \p Handle, or does unless \p IsHeld is true afterwards.
  int endContext(const CudaCall &Call, CUcontext Handle,
                 const std::function<bool()> &IsHeld = nullptr);
  void afterLoad(CUmodule Home, const void *Image);
  void afterModuleOf(void *Library, CUmodule Home);
  /// A copy or a fill has gone to \p Stream, which may be capturing.
  void afterTransfer(const CudaCall &Call, CUstream Stream);
  /// \p Handle is that of a module or of a library.
  void beforeUnload(void *Handle);
  void settingsChanged();
  void stackLimitSet();
  /// \p Bytes without what was added for variants.
  uint64_t askedStackLimit(uint64_t Bytes);
  /// Work has gone to the GPU, and perhaps with checks.
  void afterLaunch();
  /// The same, while the runtime is not ready.
  void afterLateLaunch();

  void addRegion(const void *Start, uint64_t Bytes, const char *Name,
                 const abi::CallChain &Where, Regions::Traits Are = {});
  void removeRegion(const void *Start, const abi::CallChain &Where);
  /// PyTorch's pool has given out a block, or taken it back if \p Bytes is
  /// negative.
  void noteTensor(const void *Start, int64_t Bytes, int8_t Device);
  /// Gives a record that waits for the script, once the GPU is idle if \p
  /// Waits.
  std::optional<std::string> takeReport(bool Waits);

  const Driver &driver() const { return Cuda; }
  Libraries &libraries() { return Closed; }
  CallSites &sites() { return Sites; }
  Companions &companions() { return Lifted; }
  const Tally *sharedTally() const { return Launches.shared(); }
  const CompanionStore &companionStore() const { return Store; }
  Allocations &allocations() { return Memory; }
  Captures &captures() { return Captured; }
  CoreDumps &dumps() { return Dumps; }
  PythonBridge &script() { return Script; }
  Reporter &reporter() { return Reports; }
  Launcher &launcher() { return Streams; }
  Graphs &graphs() { return GraphLaunches; }
  HostCalls &hostCalls() { return Calls; }

private:
  Runtime();
  bool isActive() const { return !IsInert.load(std::memory_order_relaxed); }
  bool start();
  void reserveForRecursion();
  static std::string besideRuntime(const char *Program);
  Summary summary();
  Proofs::Settings proofSettings();
  void watch();
  void atExit();

  RuntimeOptions Options = RuntimeOptions::fromEnvironment();
  Driver Cuda;
  Libraries Closed;
  TensorViews Views;
  TorchPool Tensors;
  CallSites Sites{Options, [this](std::string_view Texts) {
                    Tolerated.noteHostTexts(Texts);
                  }};
  PythonBridge Script;
  Reporter Reports{Options, Script, [this] { return summary(); }};
  Modules Code;
  CompanionStore Store{Options, besideRuntime("gpubounds-ptx")};
  Companions Lifted{Cuda, Store, Code};
  Contexts Known{Cuda};
  Allocations Memory{Cuda};
  PointerTables Tables{Cuda, Options, Memory};
  Proofs Jit{proofSettings()};
  Tolerance Tolerated{Reports.suppressions(), Code, Memory};
  VariantLoader Loader{Cuda, Options};
  Captures Captured;
  Journal Latest{Cuda};
  CoreDumps Dumps{Cuda, Known, [this] {
                    if (isActive())
                      Failures.explainUnheard();
                  }};
  LaunchRecords Past;
  LaunchStats Launches;
  FaultCollector Faults{Cuda,   Options, Code,  Known,
                        Memory, Past,    Sites, Reports};
  LaunchStages Stages{Cuda,     Options, Code,     Lifted,    Known,  Memory,
                      Sites,    Jit,     Faults,   Tolerated, Loader, Tables,
                      Captured, Past,    Launches, Script,    Latest, Dumps};
  Launcher Streams{Stages};
  HostCalls Calls{Cuda,     Options, Known,   Code,  Memory,
                  Launches, Sites,   Reports, Faults};
  Graphs GraphLaunches{Stages, Calls};
  Culprits Failures{Stages, GraphLaunches, Reports};
  ShutdownExplainer Shutdown{Cuda, Sites, Reports};

  /// Set in a forked child, and once CUDA may have shut down.
  std::atomic<bool> IsInert{false};
  std::atomic<bool> IsForked{false}, HasDriver{false};
  std::atomic<bool> HasCalled{false}, HasLaunched{false}, IsWatching{false};
  std::atomic<bool> MayRecurse{false}, HasSeenTensor{false};
  const pid_t FirstProcess = getpid();
};

} // namespace gpubounds
