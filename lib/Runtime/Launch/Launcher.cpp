#include "Runtime/Launch/Launcher.h"
#include "Runtime/Report/Output.h"

#include <utility>

namespace gpubounds {

/// A kernel as one thread last launched it.
struct Launcher::Binding {
  const void *Function = nullptr;
  const Module *Caller = nullptr;
  uint64_t ContextId = 0, Epoch = 0;
  Context *In = nullptr;
  LoadedKernel *Loaded = nullptr; ///< Null if it cannot be checked.
  /// The contract's inputs, their last values and what those gave.
  std::vector<Input> Inputs;
  std::vector<Wide> LastValues;
  std::optional<bool> LastHeld;
};

struct Launcher::ThreadState {
  std::array<Binding, 256> Bindings;
  Allocations::Cache Recent;
  LaunchFacts Current;
  std::vector<Wide> Scratch;
  std::vector<uint64_t> Extras;
  std::vector<void *> Arguments;
};

Launcher::Launcher(const Driver &Cuda, const RuntimeOptions &Options,
                   Modules &Code, Contexts &Known, Allocations &Memory,
                   History &Past)
    : Cuda(Cuda), Options(Options), Code(Code), Known(Known), Memory(Memory),
      Past(Past) {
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

Launcher::Binding *Launcher::bind(ThreadState &Thread, const Module *Caller,
                                  const void *Function) {
  unsigned long long ContextId = 0;
  if (Cuda.cuCtxGetId(nullptr, &ContextId) != CUDA_SUCCESS) {
    // cudart gives a thread its context on the thread's first call.
    const Module *Owner = Code.owner(Function, Caller);
    void *Ignored;
    if (!Owner ||
        Owner->Record.GetFunction(&Ignored, Owner->Record.Anchor) != 0 ||
        Cuda.cuCtxGetId(nullptr, &ContextId) != CUDA_SUCCESS)
      return nullptr;
  }
  uint64_t Hash = (uintptr_t(Function) + ContextId) * 0x9e3779b97f4a7c15;
  Binding &Bound = Thread.Bindings[Hash >> 56];
  uint64_t Now = Epoch.load(std::memory_order_acquire);
  if (Bound.Function == Function && Bound.Caller == Caller &&
      Bound.ContextId == ContextId && Bound.Epoch == Now)
    return &Bound;

  CUcontext Handle = nullptr;
  Cuda.cuCtxGetCurrent(&Handle);
  Bound = {Function, Caller, ContextId, Now, &Known.get(Handle, ContextId)};
  if (const Module *Owner = Code.owner(Function, Caller))
    Bound.Loaded = Bound.In->kernel(*Owner, Function, Code);
  if (Bound.Loaded)
    for (const Expr &E : Bound.Loaded->Described->Contract)
      if (E.Operation == Op::Input)
        Bound.Inputs.push_back(E.Source);
  Bound.LastValues.resize(Bound.Inputs.size());
  return &Bound;
}

static Wide valueOf(Input In, const LaunchFacts &Launch) {
  auto Axis = [&](abi::Dim3 Extent) {
    return In.Index == 0 ? Extent.X : In.Index == 1 ? Extent.Y : Extent.Z;
  };
  switch (In.Kind) {
  case InputKind::Field:
    return Launch.Fields[In.Index];
  case InputKind::GridDim:
    return Axis(Launch.Config.Grid);
  case InputKind::BlockDim:
    return Axis(Launch.Config.Block);
  case InputKind::DynamicShared:
    return uint32_t(Launch.Config.SharedBytes);
  case InputKind::BytesBefore:
    return int64_t(Launch.Buffers[In.Index].Pointer -
                   Launch.Buffers[In.Index].Low);
  case InputKind::BytesAfter:
    return int64_t(Launch.Buffers[In.Index].High -
                   Launch.Buffers[In.Index].Pointer);
  default:
    return 0;
  }
}

bool Launcher::contractHolds(ThreadState &Thread, Binding &Bound) {
  for (size_t I = 0; I < Bound.Inputs.size(); ++I) {
    Wide Value = valueOf(Bound.Inputs[I], Thread.Current);
    if (std::exchange(Bound.LastValues[I], Value) != Value)
      Bound.LastHeld.reset();
  }
  if (!Bound.LastHeld) {
    const ExprList &Contract = Bound.Loaded->Described->Contract;
    auto Read = [&](Input In) { return valueOf(In, Thread.Current); };
    Bound.LastHeld =
        Contract.empty() || evaluate(Contract, Read, Thread.Scratch) >= 0;
  }
  return *Bound.LastHeld;
}

void Launcher::trace(const char *Ran, const Kernel &K) const {
  if (Options.Trace)
    print(std::string("gpubounds-trace: ") + Ran + " " + K.Name + "\n");
}

bool Launcher::launch(const Module *Caller, const abi::Launch &Request,
                      const abi::CallChain &Where) {
  ThreadState &Thread = threadState();
  Binding *Bound = bind(Thread, Caller, Request.Function);
  if (!Bound || !Bound->Loaded)
    return false;
  const LoadedKernel &Loaded = *Bound->Loaded;
  const Kernel &K = *Loaded.Described;
  if (Loaded.Otherwise == Variant::Original ||
      (K.NumParams && !Request.Arguments)) {
    trace(name(Variant::Original), K);
    return false;
  }

  LaunchFacts &Launch = Thread.Current;
  Launch.Config = Request.Config;
  Launch.Fields.resize(K.Fields.size());
  for (size_t I = 0; I < K.Fields.size(); ++I)
    Launch.Fields[I] = K.Fields[I].read(Request.Arguments);
  Launch.Buffers.resize(K.Objects.size());
  for (uint32_t I : Loaded.Buffers)
    Launch.Buffers[I] =
        Memory.find(uint64_t(Launch.Fields[K.Objects[I].Field]), Thread.Recent);

  auto Choose = [&] {
    return contractHolds(Thread, *Bound) ? Loaded.IfContractHolds
                                         : Loaded.Otherwise;
  };
  Variant Chosen = Choose();
  if (Chosen != Variant::Original) {
    for (uint32_t I : Loaded.Buffers)
      Memory.widenOnBorder(Launch.Buffers[I], Thread.Recent);
    if (Chosen == Variant::Full)
      Chosen = Choose();
  }
  Launch.Where = Where;
  bool Launched = Chosen != Variant::Original &&
                  launchVariant(Thread, *Bound, Chosen, Request);
  trace(Launched || Chosen == Variant::Original ? name(Chosen) : "unchecked",
        K);
  return Launched;
}

/// What the program set on the original must hold for whatever runs.
bool Launcher::copyAttributes(LoadedKernel &K, CUfunction To) const {
  CUfunction Original = nullptr;
  int Value = 0, Old = 0;
  if (Cuda.cuModuleGetFunction(&Original, K.In->Handle,
                               K.Described->Symbol.c_str()) != CUDA_SUCCESS ||
      Cuda.cuFuncGetAttribute(&Value, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK,
                              Original) != CUDA_SUCCESS)
    return false;
  K.MostThreads = Value;
  for (CUfunction_attribute Attribute :
       {CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
        CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_WIDTH,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_HEIGHT,
        CU_FUNC_ATTRIBUTE_REQUIRED_CLUSTER_DEPTH,
        CU_FUNC_ATTRIBUTE_NON_PORTABLE_CLUSTER_SIZE_ALLOWED,
        CU_FUNC_ATTRIBUTE_CLUSTER_SCHEDULING_POLICY_PREFERENCE})
    if (Cuda.cuFuncGetAttribute(&Value, Attribute, Original) == CUDA_SUCCESS &&
        Cuda.cuFuncGetAttribute(&Old, Attribute, To) == CUDA_SUCCESS &&
        Old != Value)
      Cuda.cuFuncSetAttribute(To, Attribute, Value);
  return true;
}

static CUstream streamOf(const abi::Launch &Request) {
  auto *Stream = static_cast<CUstream>(Request.Config.Stream);
  return !Stream && Request.IsPerThread ? CU_STREAM_PER_THREAD : Stream;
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
                        streamOf(Request),
                        static_cast<CUlaunchAttribute *>(C.Attributes),
                        C.NumAttributes};
  CUlaunchAttribute Cooperative{CU_LAUNCH_ATTRIBUTE_COOPERATIVE};
  Cooperative.value.cooperative = 1;
  if (Request.IsCooperative)
    Config.attrs = &Cooperative, Config.numAttrs = 1;
  return Cuda.cuLaunchKernelEx(&Config, Function, Arguments, nullptr);
}

bool Launcher::launchVariant(ThreadState &Thread, const Binding &Bound,
                             Variant Chosen, const abi::Launch &Request) {
  // Programs compare a captured node's function with their own, and patch it.
  CUstreamCaptureStatus Capture = CU_STREAM_CAPTURE_STATUS_NONE;
  if (Cuda.cuStreamIsCapturing(streamOf(Request), &Capture) != CUDA_SUCCESS ||
      Capture != CU_STREAM_CAPTURE_STATUS_NONE)
    return false;
  CUdeviceptr Log = Bound.In->mapLog();
  if (!Log)
    return false;

  LoadedKernel &Loaded = *Bound.Loaded;
  const Kernel &K = *Loaded.Described;
  LoadedVariant &V = Loaded.Variants[size_t(Chosen)];
  auto GiveUp = [&](const std::string &Why) {
    if (!V.HasWarned.exchange(true))
      warn("kernel " + K.Name + " runs unchecked, as its checked variant " +
           Why);
    return false;
  };
  std::call_once(V.Once, [&] {
    RelaxedCapture Relaxed(Cuda);
    Cuda.cuModuleGetFunction(
        &V.Handle, Loaded.In->Handle,
        variantSymbol(K, Chosen, Loaded.In->Code->Id).c_str());
  });
  if (V.AttributesAsOf != Bound.Epoch) {
    if (!V.Handle || !copyAttributes(Loaded, V.Handle))
      return GiveUp("cannot be loaded");
    V.AttributesAsOf = Bound.Epoch;
  }
  const abi::Dim3 &Block = Request.Config.Block;
  if (Wide(Block.X) * Block.Y * Block.Z > Loaded.MostThreads)
    return false;

  Thread.Extras.assign({Log, Past.add(Thread.Current)});
  for (uint32_t I : Loaded.Buffers) {
    const Buffer &B = Thread.Current.Buffers[I];
    Thread.Extras.insert(Thread.Extras.end(),
                         {B.Pointer - B.Low, B.High - B.Low});
  }
  Thread.Arguments.assign(Request.Arguments, Request.Arguments + K.NumParams);
  for (uint64_t &Extra : Thread.Extras)
    Thread.Arguments.push_back(&Extra);
  CUresult Status = submit(V.Handle, Request, Thread.Arguments.data());
  // Code without the plugin may have set an attribute.
  if (Status != CUDA_SUCCESS && copyAttributes(Loaded, V.Handle))
    Status = submit(V.Handle, Request, Thread.Arguments.data());
  if (Status == CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES ||
      Status == CUDA_ERROR_COOPERATIVE_LAUNCH_TOO_LARGE)
    return GiveUp(std::string("does not fit: ") + Cuda.errorName(Status));
  // After any other failure the original fails too, and cudart reports that.
  return Status == CUDA_SUCCESS;
}

} // namespace gpubounds
