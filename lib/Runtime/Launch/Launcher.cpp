#include "Runtime/Launch/Launcher.h"
#include "Runtime/Launch/LaunchCache.h"

namespace gpubounds {

/// A kernel as one thread last launched it.
struct Launcher::Binding : Identity {
  KernelName Given{};
  uint64_t ContextId = 0, Epoch = 0;
  Context *In = nullptr;
  /// cudart would only start Function, which the driver does in less time.
  bool MaySkipCudart = false;
  LaunchCache Repeats;
  ContractMemo Memo;
  std::string WhyFull;
  /// By how it ran, and whether a pointer was unknown.
  LaunchStats::Entry *Entries[NumWaysToRun][2] = {};
};

struct Launcher::ThreadState {
  std::unordered_map<uint64_t, Binding> Bindings; ///< By a hash.
  Workspace Work;
  std::vector<void *> Unpacked;
  std::vector<View> Views;
};

Launcher::Launcher(const LaunchStages &Stages) : LaunchStages(Stages) {
  pthread_key_create(&ThreadKey, [](void *State) {
    delete static_cast<ThreadState *>(State);
  });
}

Launcher::ThreadState &Launcher::threadState() {
  auto *State = static_cast<ThreadState *>(pthread_getspecific(ThreadKey));
  if (!State)
    pthread_setspecific(ThreadKey, State = new ThreadState);
  // Handles come and go with modules.
  if (constexpr size_t MostBindings = 1 << 13;
      State->Bindings.size() > MostBindings)
    State->Bindings.clear();
  return *State;
}

/// Null if there is no context to run it in.
Launcher::Binding *Launcher::bind(ThreadState &Thread, const KernelName &Given,
                                  bool IsLaunched) {
  std::optional<uint64_t> ContextId = contextFor(Given);
  if (!ContextId)
    return nullptr;
  Binding &Bound =
      Thread.Bindings[uintptr_t(Given.Handle) + (*ContextId << 48)];
  uint64_t Now = Loader.epoch();
  // Else its module may be unloaded, or its attributes set, unseen.
  auto IsWatched = [&] {
    return !Bound.Loaded || Bound.IsRegistered || Bound.IsAdopted ||
           Memory.SeesAll;
  };
  if (Bound.Given.Handle == Given.Handle &&
      Bound.Given.Caller == Given.Caller && Bound.ContextId == *ContextId &&
      Bound.Epoch == Now && IsWatched() && !(IsLaunched && Bound.IsProvisional))
    return &Bound;

  Context *In = Known.current();
  if (!In)
    return nullptr;
  Bound = {identify(*In, Given, IsLaunched), Given, *ContextId, Now, In};
  if (LoadedKernel *K = Bound.Loaded) {
    if (!IsWatched())
      for (LoadedVariant &V : K->Variants)
        V.AttributesAsOf = 0;
    Bound.Memo = ContractMemo(*K->Described);
    Bound.MaySkipCudart = isCudartsChoice(Bound, Given);
  }
  return &Bound;
}

void Launcher::preload(const KernelName &Given) {
  if (Binding *Bound = Known.current()
                           ? bind(threadState(), Given, /*IsLaunched=*/false)
                           : nullptr;
      Bound && Bound->Loaded)
    Loader.preload(*Bound->In, *Bound->Loaded, /*IsLaunched=*/false);
}

void Launcher::setViews(const View *First, size_t Count) {
  threadState().Views.assign(First, First + Count);
}

/// The middle stages. It starts a variant, if one is needed and can run.
/// Each frame between the program and the driver costs a mispredicted return.
[[gnu::always_inline]] inline LaunchOutcome
Launcher::check(Binding &Bound, const LaunchRequest &Request,
                const Place &Where, Workspace &Work) {
  LoadedKernel &K = *Bound.Loaded;
  Context &In = *Bound.In;
  if (K.Otherwise == Variant::Original) {
    if (K.UsesHeap)
      Tables.loseHeap(In);
    return K.outcomeOf(Variant::Original, false);
  }
  static_cast<LaunchHeader &>(Work.Launch) = {K.Described, Request.Config,
                                              Where};
  readArguments(K, Request.Arguments, Work.Launch);
  if (isProvedOnTensors(In, K, Bound.Memo, Work))
    return K.outcomeOf(Variant::Original, false);
  Work.Recent.beginLaunch();
  if (LaunchCache::Plan *P = Bound.Repeats.find(Work, Memory, Jit);
      P && (P->Chosen == Variant::Original ||
            submitAgain(In, K, P->Chosen, Request, P->Launch, P->Extras, Work)))
    return K.outcomeOf(P->Chosen, false);

  resolve(In, K, Bound.Memo, Work);
  Variant Chosen = judge(In, K, Work, Bound.WhyFull);
  Loss Why = Loss::None;
  if (Chosen != Variant::Original)
    Why = submit(In, K, Chosen, Request, Work);
  if (K.UsesHeap && (Chosen == Variant::Original || Why != Loss::None))
    Tables.loseHeap(In);
  if (Why != Loss::None) {
    Bound.Repeats.forget();
    return {Ran::Unchecked, Why, Work.Bounds.HasUnknownPointer};
  }
  Bound.Repeats.keep(In, K, Chosen, Work, Memory);
  return K.outcomeOf(Chosen, Work.Bounds.HasUnknownPointer);
}

void Launcher::record(Binding &Bound, LaunchOutcome Result, int Status,
                      const LaunchConfig &Config, const Place &Where) {
  auto [How, Why, HadUnknownPointer] = Result;
  LaunchStats::Entry *&Entry = Bound.Entries[size_t(How)][HadUnknownPointer];
  if (!Entry || Entry->Why != Why)
    Entry = &Launches.entry({Bound.In->Owner, Bound.Name,
                             Bound.Loaded ? Bound.Loaded->Described : nullptr,
                             How, HadUnknownPointer, Why});
  // A launch that the driver refuses has not run unchecked.
  Launches.note(*Entry, Where, Config,
                How < Ran::Unchecked || Status == CUDA_SUCCESS);
  if (Options.Trace)
    trace(How, Bound.Name, Bound.WhyFull);
}

[[gnu::always_inline]] inline int
Launcher::run(const CudaCall &Call, LaunchRequest &Request, Binding *Bound,
              ThreadState &Thread, bool IsCaptured) {
  LoadedKernel *K = Bound ? Bound->Loaded : nullptr;
  if (K)
    Loader.preload(*Bound->In, *K, /*IsLaunched=*/true);
  if (!Bound || (K && !findArguments(*K->Described, Request, Thread.Unpacked)))
    return Call();
  if (K) {
    readOrigins(*K, Request.Origins, Thread.Work);
    addViews(*K, Request.Arguments, Thread.Views, Thread.Work);
  }
  Place Here = Sites.here(*Call.Where, 1, Request.Function);
  KernelFacts *Facts = Bound->Facts;
  if (Facts && !Facts->StackNumber.load(std::memory_order_relaxed))
    Facts->StackNumber = Sites.keepStack(nullptr);
  // Programs compare a captured node's function with their own, and patch it.
  if (IsCaptured) {
    int Status = Call();
    if (Status == CUDA_SUCCESS)
      noteCapture(*Bound->In, *Bound, Request, Here, Thread.Work);
    return Status;
  }

  if (Facts && Dumps.watch(*Bound->In))
    addToJournal({Facts, nullptr, Bound->In->Owner, Request.Config, Here},
                 &Request);
  LaunchOutcome Result;
  if (K)
    Result = check(*Bound, Request, Here, Thread.Work);
  else if (Tables.doubtHeap(*Bound->In);
           Bound->IsRegistered || Bound->IsAdopted)
    Result = {Ran::Unchecked, Loss::NoDescriptor};
  bool IsStarted = Result.How == Ran::Residual || Result.How == Ran::Full;
  // Hooks must know that it is being served. And at the first launch cudart may
  // have work to do.
  bool IsRoutine = Result.How == Ran::Original && !Memory.SeesAll &&
                   Bound->Entries[size_t(Ran::Original)][false];
  bool IsMade = IsStarted || (IsRoutine && Bound->MaySkipCudart &&
                              submitOriginal(Bound->Function, Request));
  // Returning from the driver through these frames and cudart's is slow.
  int Status = IsMade ? CUDA_SUCCESS : IsRoutine ? abi::PassOn : Call();
  if (Bound->Function || Status == CUDA_SUCCESS)
    record(*Bound, Result, Status, Request.Config, Here);
  if (IsStarted && Script.isAttached())
    awaitIfEarly(K->Variants[size_t(Result.How)],
                 static_cast<CUstream>(Request.Config.Stream));
  return Status;
}

int Launcher::launch(const CudaCall &Call, LaunchRequest Request) {
  ThreadState &Thread = threadState();
  KernelName Given{Request.Function, Call.Module, Call.Library};
  Binding *Bound = bind(Thread, Given);
  // The legacy stream is never captured.
  auto *Stream = static_cast<CUstream>(Request.Config.Stream);
  bool IsCaptured = Stream && Cuda.isCapturing(Stream);
  // A kernel runs in its stream's context. cudart refuses another device's.
  std::optional<PushedContext> Pushed;
  if (CUcontext Home = IsCaptured ? nullptr : Cuda.contextOf(Stream);
      Home && (!Bound || Home != Bound->In->Handle))
    if (Context *In = Known.of(Home);
        In && (!Bound || !Call.Library ||
               In->Device.Ordinal == Bound->In->Device.Ordinal)) {
      Pushed.emplace(Cuda, Home);
      Bound = bind(Thread, Given);
    }
  return run(Call, Request, Bound, Thread, IsCaptured);
}

} // namespace gpubounds
