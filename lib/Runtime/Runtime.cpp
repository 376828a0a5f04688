#include "Runtime/Runtime.h"
#include "Format/Encoding.h"
#include "Runtime/Report/Output.h"
#include "Runtime/Report/StatsText.h"
#include "Support/OwnFolder.h"

#include <algorithm>
#include <cstdlib>
#include <thread>

namespace gpubounds {

Runtime &Runtime::instance() {
  static auto *Only = new Runtime;
  return *Only;
}

Runtime::Runtime() {
  // A child cannot use its parent's CUDA. If there was none, it starts its own.
  pthread_atfork(nullptr, nullptr, [] {
    if (instance().HasDriver)
      instance().IsInert = instance().IsForked = true;
  });
  // For a program that never calls CUDA.
  std::atexit([] {
    if (instance().FirstProcess == getpid())
      instance().atExit();
  });
}

void Runtime::askForRebuild(uint32_t Version) {
  Code.warnOnce(rebuildAdvice(Version));
}

void Runtime::expectHooks() {
  Memory.SeesAll = true;
  Tensors.attach();
}

void Runtime::afterInit() {
  if (Options.CoreDump && hasHooks() && isReady())
    Dumps.start();
}

Module *Runtime::addModule(const abi::ModuleRecord &Record,
                           uint32_t &CallSiteBase) {
  if (!isActive())
    return nullptr;
  CallSiteBase = Sites.add({Record.CallSites, Record.CallSiteBytes});
  Module *Added = &Code.add(Record);
  Loader.invalidate();
  return Added;
}

void Runtime::removeModule(const Module &M) {
  if (!isActive())
    return;
  // Waiting for a context ends another thread's capture, so it needs a reason.
  std::vector<LaunchStats::Line> Running = Launches.since(nullptr);
  if (std::any_of(
          Running.begin(), Running.end(), [&](const LaunchStats::Line &L) {
            return (L.Kind.How == Ran::Residual || L.Kind.How == Ran::Full) &&
                   (M.Stubs.count(L.Kind.Described->Symbol) ||
                    Lifted.hasStub(M, L.Kind.Described->Symbol));
          }))
    Faults.drain();
  else if (Faults.hasNews())
    Faults.collect();
  Loader.invalidate();
  GraphLaunches.forget(M);
  for (Context *C = Known.first(); C; C = C->Next)
    C->forget(M.Serial);
  Lifted.forget(M);
  Code.remove(M);
}

/// True for the first caller only.
static bool isFirst(std::atomic<bool> &Flag) {
  return !Flag.load(std::memory_order_relaxed) && !Flag.exchange(true);
}

bool Runtime::start() { return HasDriver = Cuda.load(); }

void Runtime::afterLaunch() {
  // A later handler runs sooner: this one before any of CUDA's own.
  if (Known.first() && isFirst(HasLaunched))
    std::atexit([] { instance().atExit(); });
  for (Context *C = Known.first();
       C && !IsWatching.load(std::memory_order_relaxed); C = C->Next)
    if (C->Log.load(std::memory_order_relaxed) && isFirst(IsWatching))
      startQuietThread(
          [](void *) -> void * {
            instance().watch();
            return nullptr;
          },
          nullptr);
}

void Runtime::afterLateLaunch() {
  if (!IsForked && !isActive() && HasDriver)
    Launches.noteLate();
}

std::string Runtime::besideRuntime(const char *Program) {
  return ownFolder() / "gpubounds" / Program;
}

Proofs::Settings Runtime::proofSettings() {
  if (std::error_code Problem;
      !Options.DumpDir.empty() &&
      (std::filesystem::create_directories(Options.DumpDir, Problem), Problem))
    refuseToRun({"dump_dir: " + Options.DumpDir + ": " + Problem.message()});
  return {
      Options.SolverPath.empty() ? besideRuntime("gpubounds-solver")
                                 : Options.SolverPath,
      DiskCache(Options.CacheDir, "proofs", uint64_t(Options.CacheMb) << 20),
      Options.DumpDir, Options.SolverWait != 0};
}

/// Reports for a program that is stuck in a kernel or makes no further call.
void Runtime::watch() {
  for (bool WasPending = false; isActive();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    if (WasPending && isActive())
      Faults.collect();
    WasPending = Faults.hasNews();
  }
}

void Runtime::atExit() {
  if (!isActive())
    return;
  Faults.drain();
  Dumps.beforeExit();
  Failures.explainUnheard();
  if (!hasHooks())
    for (const Kernel *K : Captured.unclaimed())
      Launches.note(Launches.entry({nullptr, K->Name, K, Ran::Unchecked, false,
                                    Loss::UnseenGraph}),
                    {}, {});
  IsInert = true;
  if (Options.ExplainShutdown)
    Shutdown.watchForCrashes(
        [](int Signal) { instance().Shutdown.explainCrash(Signal); });
  Reports.atExit();
}

Summary Runtime::summary() {
  uint64_t NumMisses = 0;
  for (Context *C = Known.first(); C && Options.Summary; C = C->Next)
    if (CurrentContext Current(Cuda, *C); Current.IsAlive)
      NumMisses += Tables.numMisses(*C);
  std::vector<LaunchStats::Line> All = Launches.all();
  Summary Result = summarise(All, Launches.leeway(), NumMisses);
  if (!Options.JsonPath.empty())
    Result.Whole.Facts.set("by_kernel", listKernels(All));
  if (Launches.shared())
    Result.Warning.clear();
  return Result;
}

/// A new context has no work to wait for.
void Runtime::reserveForRecursion() {
  if (Context *In = Known.current(); In && isFirst(In->IsGreeted))
    Streams.preload({Code.recursiveKernel()});
}

void Runtime::stackLimitSet() {
  if (Context *In = Known.current())
    In->Stack.setByProgram();
  settingsChanged();
}

uint64_t Runtime::askedStackLimit(uint64_t Bytes) {
  Context *In = Known.current();
  return In ? In->Stack.asked() : Bytes;
}

void Runtime::afterCall(int Status, const char *Name,
                        const abi::CallChain &Where) {
  if (Status == CUDA_ERROR_DEINITIALIZED && Options.ExplainShutdown &&
      !IsForked && Name[0] == 'c')
    Shutdown.explainCall(Name, Where);
  if (!isActive())
    return;
  // For a program that never launches.
  if (!HasCalled.load(std::memory_order_relaxed) && isReady() &&
      isFirst(HasCalled)) {
    std::atexit([] { instance().atExit(); });
    MayRecurse = Code.recursiveKernel() != nullptr;
  }
  // A hook has no lines. It may run inside cudart, and so must not call that.
  if (MayRecurse.load(std::memory_order_relaxed) && Where.Depth)
    reserveForRecursion();
  if (Faults.hasNews())
    Faults.collect();
  if (Status >= CUDA_ERROR_ILLEGAL_ADDRESS && isReady())
    Failures.afterError(Status, Name, Where);
}

void Runtime::addRegion(const void *Start, uint64_t Bytes, const char *Name,
                        const abi::CallChain &Where, Regions::Traits Are) {
  if (!isReady())
    return;
  if (Name)
    Tolerated.noteHostTexts(Name);
  Are.IsCaptured |= Captured.NumUnderWay > 0;
  Memory.regions().add(uintptr_t(Start), Bytes, Name, Sites.here(Where, 0),
                       Are);
}

void Runtime::removeRegion(const void *Start, const abi::CallChain &Where) {
  if (isActive())
    Memory.regions().remove(uintptr_t(Start), Sites.here(Where, 0));
}

void Runtime::noteTensor(const void *Start, int64_t Bytes, int8_t Device) {
  if (!isReady() || !Bytes)
    return;
  constexpr const char *Name = "PyTorch tensor";
  Memory.regions().changeLater(
      uintptr_t(Start), Bytes < 0 ? 0 : TorchPool::askedBytes(Bytes), Name,
      Sites.here({}, 0), Captured.NumUnderWay > 0, Device);
  if (!isFirst(HasSeenTensor))
    return;
  Tolerated.noteHostTexts(Name);
  // It may have been loaded after the driver.
  Tensors.attach();
}

std::optional<std::string> Runtime::takeReport(bool Waits) {
  if (Waits && isActive())
    Faults.drain();
  return Reports.takeForScript();
}

void Runtime::afterLoad(CUmodule Home, const void *Image) {
  if (Context *In = Known.current())
    Lifted.noteLoad(In->OwnerId, Home, Image);
}

void Runtime::afterModuleOf(void *Library, CUmodule Home) {
  if (Context *In = Known.current())
    Lifted.noteModuleOf(Library, In->OwnerId, Home);
}

void Runtime::afterTransfer(const CudaCall &Call, CUstream Stream) {
  if (Stream && Cuda.isCapturing(Stream))
    Captured.add(Cuda.lastCaptured(Stream),
                 {Sites.here(*Call.Where), Memory.now()});
}

void Runtime::beforeUnload(void *Handle) {
  // A fault's count is in the module.
  if (Faults.hasNews())
    Faults.collect();
  Loader.invalidate();
  Lifted.noteUnload(Handle);
}

void Runtime::settingsChanged() {
  Loader.invalidate();
  Memory.noteLoss();
}

int Runtime::endContext(const CudaCall &Call, CUcontext Handle,
                        const std::function<bool()> &IsHeld) {
  // After a fault, the driver gives only the handle.
  std::vector<Context *> Ending;
  for (Context *C = Known.first(); C; C = C->Next)
    if ((C->Handle == Handle || C->Owner == Handle) && !C->WasReset)
      Ending.push_back(C);
  auto Forget = [&] {
    Dumps.forget(Handle);
    for (Context *C : Ending) {
      GraphLaunches.forget(*C);
      if (C->Owner == C->Handle)
        Calls.afterReset(*C, Call);
      C->WasReset = true;
    }
    Launches.synchronised(Handle, WholeDevice, Launches.endPeriod());
    Loader.invalidate();
  };
  Memory.regions().beforeFree();
  // Libraries take and release the primary context all the time.
  if (IsHeld) {
    int Status = Call();
    if (Status == CUDA_SUCCESS && !IsHeld())
      Forget();
    return Status;
  }
  for (Context *C : Ending)
    Faults.await(*C);
  Faults.collect();
  Failures.explainUnheard();
  for (Context *C : Ending)
    if (CurrentContext Current(Cuda, *C); Current.IsAlive)
      Calls.beforeReset(*C);
  Forget();
  return Call();
}

} // namespace gpubounds
