#include "Runtime/Launch/Launcher.h"
#include "Runtime/Launch/LaunchCache.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <cstdlib>
#include <utility>

// cxxabi.h would clash with our own namespace abi.
// NOLINTNEXTLINE(readability-identifier-naming)
extern "C" char *__cxa_demangle(const char *, char *, size_t *, int *);

namespace gpubounds {

/// A kernel as one thread last launched it.
struct Launcher::Binding {
  const void *Function = nullptr;
  const Module *Caller = nullptr;
  uint64_t ContextId = 0, Epoch = 0;
  Context *In = nullptr;
  LoadedKernel *Loaded = nullptr; ///< Null if it cannot be checked.
  LaunchCache Last;
  ContractMemo Memo;
  std::string Name;
  bool IsAdopted = false;
  bool IsInstrumented = false;
  /// By how it ran, and whether a pointer was unknown.
  LaunchStats::Entry *Entries[NumWaysToRun][2] = {};
};

struct Launcher::ThreadState {
  std::array<Binding, 256> Bindings;
  Workspace Work;
  std::vector<void *> Unpacked;
  /// A launch that is judged already is on its way to the driver's hook.
  bool IsOriginalDue = false;
  bool IsForeign = false;
  /// Of an original that is about to run unchecked, unless it is refused.
  LaunchStats::Entry *Lost = nullptr;
};

Launcher::Launcher(const LaunchServices &Services) : LaunchServices(Services) {
  pthread_key_create(&ThreadKey, [](void *State) {
    delete static_cast<ThreadState *>(State);
  });
}

Launcher::ThreadState &Launcher::threadState() {
  auto *State = static_cast<ThreadState *>(pthread_getspecific(ThreadKey));
  if (!State)
    pthread_setspecific(ThreadKey, State = new ThreadState);
  return *State;
}

std::string foreignName(const Driver &Cuda, const abi::Launch &Request) {
  const char *Symbol = nullptr;
  auto *Handle = const_cast<void *>(Request.Function);
  RelaxedCapture Relaxed(Cuda);
  if (Handle && !Request.IsThroughDriver && Request.GetName)
    Request.GetName(&Symbol, Handle);
  else if (Handle && Request.IsThroughDriver && Cuda.FunctionName &&
           Cuda.FunctionName(&Symbol, static_cast<CUfunction>(Handle)) !=
               CUDA_SUCCESS &&
           Cuda.KernelName)
    Cuda.KernelName(&Symbol, static_cast<CUkernel>(Handle));
  if (!Symbol)
    return "the kernel at " + hex(uintptr_t(Handle));
  bool IsMangled = std::string_view(Symbol).substr(0, 2) == "_Z";
  std::unique_ptr<char, decltype(&std::free)> Plain(
      IsMangled ? __cxa_demangle(Symbol, nullptr, nullptr, nullptr) : nullptr,
      std::free);
  return Plain ? Plain.get() : Symbol;
}

void trace(const RuntimeOptions &Options, Ran How, const std::string &Name) {
  if (Options.Trace)
    print(std::string("gpubounds-trace: ") + name(How) + " " + Name + "\n");
}

Launcher::Binding *Launcher::bind(ThreadState &Thread, const Module *Caller,
                                  const abi::Launch &Request) {
  const void *Function = Request.Function;
  unsigned long long ContextId = 0;
  if (CUresult Status = Cuda.cuCtxGetId(nullptr, &ContextId)) {
    if (Status != CUDA_ERROR_INVALID_CONTEXT &&
        Status != CUDA_ERROR_NOT_INITIALIZED &&
        Status != CUDA_ERROR_CONTEXT_IS_DESTROYED)
      return nullptr;
    // cudart gives a thread its context on the thread's first call.
    const char *Name;
    void *Anchor;
    if (const Module *Owner = Code.owner(Function, Caller))
      Owner->Record.GetFunction(&Anchor, Owner->Record.Anchor);
    else if (Function && Request.GetName && !Request.IsThroughDriver)
      Request.GetName(&Name, Function);
    if (Cuda.cuCtxGetId(nullptr, &ContextId) != CUDA_SUCCESS)
      return nullptr;
  }
  uint64_t Hash = (uintptr_t(Function) + ContextId) * 0x9e3779b97f4a7c15;
  Binding &Bound = Thread.Bindings[Hash >> 56];
  uint64_t Now = Loader.epoch();
  if (Bound.Function == Function && Bound.Caller == Caller &&
      Bound.ContextId == ContextId && Bound.Epoch == Now &&
      // Its module may have been unloaded unseen, and the handle used again.
      (!Bound.IsAdopted || IsHooked))
    return &Bound;

  Context *In = Known.current();
  if (!In)
    return nullptr;
  Bound = {Function, Caller, ContextId, Now, In};
  if (Request.IsThroughDriver) {
    Bound.Loaded = In->adopt(const_cast<void *>(Function), Code);
  } else if (const Module *Owner = Code.owner(Function, Caller)) {
    Bound.Loaded = In->kernel(*Owner, Function, Code);
    Bound.IsInstrumented = true;
  }
  Bound.IsAdopted = Request.IsThroughDriver && Bound.Loaded;
  if (Bound.IsAdopted && !IsHooked)
    for (LoadedVariant &V : Bound.Loaded->Variants)
      V.AttributesAsOf = 0;
  if (Bound.Loaded) {
    Bound.Memo = ContractMemo(*Bound.Loaded->Described);
    Loader.preload(*In, *Bound.Loaded, /*IsLaunched=*/true);
  }
  Bound.Name =
      Bound.Loaded ? Bound.Loaded->Described->Name : foreignName(Cuda, Request);
  return &Bound;
}

void Launcher::preload(const Module *Caller, const void *Function,
                       bool IsHandle) {
  Context *In = Known.current();
  if (!In)
    return;
  const Module *Owner = IsHandle ? nullptr : Code.owner(Function, Caller);
  if (LoadedKernel *K = Owner ? In->kernel(*Owner, Function, Code)
                        : IsHandle
                            ? In->adopt(const_cast<void *>(Function), Code)
                            : nullptr)
    Loader.preload(*In, *K, /*IsLaunched=*/false);
}

bool Launcher::launchAgain(Workspace &Work, Binding &Bound,
                           const abi::Launch &Request, const Place &Where) {
  LaunchCache &Last = Bound.Last;
  const LoadedKernel &K = *Bound.Loaded;
  Work.HasUnknownPointer = false;
  if (!Last.covers(*K.Described, Request, Where, Memory))
    return false;
  if (Last.Chosen == Variant::Original)
    return true;
  if (!Past.isRecent(Last.Extras[abi::ExtraLaunch]))
    return false;
  joinArguments(*K.Described, Request.Arguments, Last.Extras, Work.Arguments);
  return submit(K.Variants[size_t(Last.Chosen)].Handle, Request,
                Work.Arguments.data()) == CUDA_SUCCESS;
}

std::pair<Ran, Loss> Launcher::launchAnew(Workspace &Work, Binding &Bound,
                                          const abi::Launch &Request,
                                          const Place &Where) {
  LoadedKernel &K = *Bound.Loaded;
  Work.Launch.Config = Request.Config, Work.Launch.Where = Where;
  uint64_t Losses = Memory.numBoundsChanges();
  Variant Chosen =
      Plans.choose(*Bound.In, K, Request.Arguments, Bound.Memo, Work);
  if (Chosen != Variant::Original && !Where.ScriptLine)
    Work.Launch.Where.ScriptLine = Script.currentLine();
  Loss Why = Chosen == Variant::Original
                 ? Loss::None
                 : launchVariant(Work, Bound, Chosen, Request);
  if (K.UsesHeap && (Chosen == Variant::Original || Why != Loss::None))
    Tables.loseHeap(*Bound.In);
  if (Why == Loss::None) {
    Bound.Last.keep(*Bound.In, K, Chosen, Work, Losses);
    return K.outcomeOf(Chosen);
  }
  Bound.Last.forget();
  return {Ran::Unchecked, Why};
}

/// Points \p Arguments into the buffer that \p Extra names. False if it has
/// none.
static bool unpack(const Kernel &K, void **Extra,
                   std::vector<void *> &Arguments) {
  char *Packed = nullptr;
  size_t Bytes = 0;
  for (; *Extra != CU_LAUNCH_PARAM_END; Extra += 2)
    if (Extra[0] == CU_LAUNCH_PARAM_BUFFER_POINTER)
      Packed = static_cast<char *>(Extra[1]);
    else if (Extra[0] == CU_LAUNCH_PARAM_BUFFER_SIZE && Extra[1])
      Bytes = *static_cast<size_t *>(Extra[1]);
    else
      return false;
  Arguments.clear();
  for (size_t I = 0; Packed && I < K.ParamBytes.size(); ++I)
    if (size_t(K.ParamOffsets[I]) + K.ParamBytes[I] <= Bytes)
      Arguments.push_back(Packed + K.ParamOffsets[I]);
  return Arguments.size() == K.ParamBytes.size();
}

void Launcher::originalLaunched(int Status) {
  if (!IsHooked && !HasLost.load(std::memory_order_relaxed))
    return;
  ThreadState &Thread = threadState();
  Thread.IsOriginalDue = false;
  if (LaunchStats::Entry *Lost = std::exchange(Thread.Lost, nullptr);
      Lost && Status)
    Launches.retract(*Lost);
}

bool Launcher::launch(const Module *Caller, const abi::Launch &Request,
                      const abi::CallChain &Where) {
  ThreadState &Thread = threadState();
  // Only the hook has no module.
  if (std::exchange(Thread.IsOriginalDue, false) && !Caller)
    return false;
  bool IsLaunched = launch(Thread, Caller, Request, Where);
  // This may be the first call that the hooks see.
  Thread.IsOriginalDue = Caller && !IsLaunched && !Thread.IsForeign &&
                         (IsHooked || Request.IsThroughDriver);
  return IsLaunched;
}

bool Launcher::launch(ThreadState &Thread, const Module *Caller,
                      const abi::Launch &Given, const abi::CallChain &Where) {
  Binding *Bound = bind(Thread, Caller, Given);
  // The hook will have the driver's handle, which may lead to a descriptor.
  Thread.IsForeign = Bound && !Bound->IsInstrumented && Caller && IsHooked &&
                     !Given.IsThroughDriver;
  if (!Bound || Thread.IsForeign)
    return false;
  LoadedKernel *K = Bound->Loaded;
  abi::Launch Request = Given;
  if (K && Given.Extra && !Given.Arguments &&
      unpack(*K->Described, Given.Extra, Thread.Unpacked))
    Request.Arguments = Thread.Unpacked.data();
  // The driver refuses these.
  if (K && ((!K->Described->ParamBytes.empty() && !Request.Arguments) ||
            (Given.Extra && Given.Arguments)))
    return false;
  // Programs compare a captured node's function with their own, and patch it.
  // The legacy stream is never captured.
  auto *Stream = static_cast<CUstream>(Given.Config.Stream);
  if (Stream && Cuda.isCapturing(Stream)) {
    if (K)
      Plans.noteCapture(*Bound->In, *K, Request.Arguments);
    return false;
  }

  Workspace &Work = Thread.Work;
  // A hook has no lines, and a stack for each launch would be slow.
  Place Here = Sites.here(Where, Caller ? 1 : 0);
  // Asking a script for its line is slow, and an original makes no report.
  if (K && (Bound->Last.Chosen != Variant::Original || Options.SolverWait))
    Here.ScriptLine = Script.currentLine();
  std::pair Outcome = Bound->IsInstrumented
                          ? std::pair(Ran::Unchecked, Loss::NoDescriptor)
                          : std::pair(Ran::Foreign, Loss::None);
  if (K)
    Outcome = launchAgain(Work, *Bound, Request, Here)
                  ? K->outcomeOf(Bound->Last.Chosen)
                  : launchAnew(Work, *Bound, Request, Here);
  else
    Tables.doubtHeap(*Bound->In);
  auto [How, Why] = Outcome;
  bool HadUnknown = K && Work.HasUnknownPointer;
  if (HadUnknown && Why == Loss::None)
    Why = Loss::Partly;
  LaunchStats::Entry *&Entry = Bound->Entries[size_t(How)][HadUnknown];
  if (!Entry || Entry->Kind->Why != Why)
    Entry = &Launches.entry({Bound->In->Handle, Bound->Name,
                             K ? K->Described : nullptr, How, HadUnknown, Why});
  Launches.note(*Entry, Here, Request.Config);
  if (How == Ran::Unchecked)
    Thread.Lost = Entry, HasLost = true;
  trace(Options, How, Bound->Name);
  if (How != Ran::Residual && How != Ran::Full)
    return false;
  if (Script.isAttached())
    awaitIfEarly(K->Variants[size_t(How)], Stream);
  return true;
}

/// Most bugs show in a kernel's first launches. A script is then told on the
/// very line that made the launch.
void Launcher::awaitIfEarly(LoadedVariant &Launched, CUstream Stream) const {
  constexpr unsigned Early = 8;
  constexpr int Milliseconds = 100;
  if (Launched.NumAwaited >= Early)
    return;
  ++Launched.NumAwaited;
  RelaxedCapture Relaxed(Cuda);
  CUevent Done = nullptr;
  if (Cuda.cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return;
  // The kernel may be waiting for a later one, or for the host.
  if (Cuda.cuEventRecord(Done, Stream) == CUDA_SUCCESS &&
      !Cuda.await(Done, std::min(Options.WaitMs, Milliseconds)))
    Launched.NumAwaited = Early;
  Cuda.cuEventDestroy(Done);
}

CUresult Launcher::submit(CUfunction Function, const abi::Launch &Request,
                          void **Arguments) const {
  const abi::LaunchConfig &C = Request.Config;
  // cudart's launch attributes have the driver's layout and numbers.
  CUlaunchConfig Config{C.Grid.X,
                        C.Grid.Y,
                        C.Grid.Z,
                        C.Block.X,
                        C.Block.Y,
                        C.Block.Z,
                        unsigned(C.SharedBytes),
                        static_cast<CUstream>(C.Stream),
                        static_cast<CUlaunchAttribute *>(C.Attributes),
                        C.NumAttributes};
  CUlaunchAttribute Cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  Cooperative.value.cooperative = 1;
  if (Request.IsCooperative)
    Config.attrs = &Cooperative, Config.numAttrs = 1;
  return Cuda.cuLaunchKernelEx(&Config, Function, Arguments, nullptr);
}

/// \p Kept receives the launch's other attributes.
static abi::Launch withoutCooperation(abi::Launch Request,
                                      std::vector<CUlaunchAttribute> &Kept) {
  abi::LaunchConfig &C = Request.Config;
  std::copy_n(static_cast<CUlaunchAttribute *>(C.Attributes), C.NumAttributes,
              std::back_inserter(Kept));
  for (CUlaunchAttribute &One : Kept)
    if (One.id == CU_LAUNCH_ATTRIBUTE_COOPERATIVE)
      One.value.cooperative = 0;
  Request.IsCooperative = false, C.Attributes = Kept.data();
  return Request;
}

Loss Launcher::launchVariant(Workspace &Work, const Binding &Bound,
                             Variant &Chosen, const abi::Launch &Request) {
  LoadedKernel &K = *Bound.Loaded;
  Context &In = *Bound.In;
  auto *Stream = static_cast<CUstream>(Request.Config.Stream);
  auto [Function, Why] = Loader.load(In, K, Chosen, Request.Config, K.MayWait);
  if (!Function)
    return Why;
  PointerTables::Lease Table =
      K.UsesTable ? Tables.acquire(In, Stream, K.UsesHeap) : nullptr;
  if (K.UsesHeap && !Table)
    Tables.loseHeap(In);
  Work.HasUnknownPointer |= K.UsesTable && !Table;
  Plans.setArguments(In, K, Request.Arguments, Past.add(Work.Launch, K.Buffers),
                     Table ? Table->Address : 0, Work);
  CUresult Status = submit(Function, Request, Work.Arguments.data());
  // Code without the plugin may have set an attribute.
  if (Status != CUDA_SUCCESS && Loader.copyAttributes(K, Function))
    Status = submit(Function, Request, Work.Arguments.data());
  // Blocks that never wait for each other may as well take turns.
  if (std::vector<CUlaunchAttribute> Kept;
      Status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE && !K.MayWait &&
      !K.Described->makesCalls() &&
      Loader.isResident(In, K.Original, Request.Config))
    Status = submit(Function, withoutCooperation(Request, Kept),
                    Work.Arguments.data());
  if (Table)
    Tables.submitted(In, Table, Stream);
  // If the original fails too, cudart reports that.
  return Status == CUDA_SUCCESS                              ? Loss::None
         : Status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE ? Loss::Residency
                                                             : Loss::Refused;
}

} // namespace gpubounds
