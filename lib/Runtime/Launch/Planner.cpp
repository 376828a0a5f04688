#include "Runtime/Launch/Planner.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <utility>

namespace gpubounds {

ContractMemo::ContractMemo(const Kernel &K) {
  for (const Expr &E : K.Contract)
    if (E.Operation == Op::Input)
      Inputs.push_back(E.Source);
  LastValues.resize(Inputs.size());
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
  case InputKind::Skew:
    return Launch.Buffers[In.Index].Pointer
               ? Wide(Launch.Buffers[In.Index].Pointer % 16)
               : -1;
  default:
    return 0;
  }
}

static bool contractHolds(const Kernel &K, ContractMemo &Memo,
                          Workspace &Work) {
  for (size_t I = 0; I < Memo.Inputs.size(); ++I) {
    Wide Value = valueOf(Memo.Inputs[I], Work.Launch);
    if (std::exchange(Memo.LastValues[I], Value) != Value)
      Memo.LastHeld.reset();
  }
  if (!Memo.LastHeld) {
    auto Read = [&](Input In) { return valueOf(In, Work.Launch); };
    Memo.LastHeld =
        K.Contract.empty() || evaluate(K.Contract, Read, Work.Values) >= 0;
  }
  return *Memo.LastHeld;
}

/// Whether one of a few threads is certain to go forward from the pointer to
/// \p Object, which then is not the end of the buffer before it.
static bool reachesAhead(const Kernel &K, uint32_t Object, Workspace &Work) {
  const LaunchFacts &Launch = Work.Launch;
  for (Wide IsLast : {1, 0})
    for (Wide Round : {1, 0}) {
      auto Read = [&](Input In) -> Wide {
        auto Threads = [&] {
          return valueOf({InputKind::BlockDim, In.Index}, Launch);
        };
        if (In.Kind == InputKind::ThreadIdx || In.Kind == InputKind::GlobalIdx)
          return IsLast * (Threads() - 1);
        return In.Kind == InputKind::Counter ? Round : valueOf(In, Launch);
      };
      if (evaluate(K.Model, Read, Work.Values) &&
          std::any_of(K.Sites.begin(), K.Sites.end(), [&](const Site &S) {
            return S.Model && S.Model->Object == Object &&
                   Work.Values[S.Model->MustReach] >= 0 &&
                   Work.Values[S.Model->Offset] >= 0 &&
                   Work.Values[S.Model->Offset] < Wide(abi::Anywhere);
          }))
        return true;
    }
  return false;
}

Variant Planner::askSolver(const Context &In, LoadedKernel &K,
                           Variant ByContract, Workspace &Work) {
  const LaunchObligations &Left = K.Described->AtLaunch;
  std::call_once(K.GoalsOnce, [&] {
    K.ForContract = Jit.goal(Left, Left.ForContract);
    K.ForChecks = Jit.goal(Left, Left.ForChecks);
  });
  auto IsProved = [&](Proofs::Goal *G) {
    if (!G)
      return false;
    Work.Values.clear();
    for (const Parameter &P : Proofs::parametersOf(*G))
      Work.Values.push_back(valueOf(P.Source, Work.Launch));
    return Jit.isProved(*G, Work.Values);
  };
  Variant Chosen = ByContract == Variant::Full && IsProved(K.ForContract)
                       ? K.IfContractHolds
                       : ByContract;
  if (Chosen == Variant::Residual && IsProved(K.ForChecks))
    Chosen = Variant::Original;
  // A graph may never be launched as it stands.
  if (Options.SolverWait && !Work.Launch.Graph &&
      (Chosen == Variant::Full || (Chosen == Variant::Residual && K.ForChecks)))
    Foresee(In, Work.Launch, Jit.certainFaults(*K.Described, [&](Input I) {
      return valueOf(I, Work.Launch);
    }));
  return Chosen;
}

Variant Planner::choose(const Context &In, LoadedKernel &Loaded,
                        void **Arguments, ContractMemo &Memo, Workspace &Work) {
  const Kernel &K = *Loaded.Described;
  LaunchFacts &Launch = Work.Launch;
  Launch.Launched = &K;
  Work.HasUnknownPointer = false;
  if (Loaded.Otherwise == Variant::Original)
    return Variant::Original;

  Launch.Fields.resize(K.Fields.size());
  for (size_t I = 0; I < K.Fields.size(); ++I)
    Launch.Fields[I] = K.Fields[I].read(Arguments);
  if (Launch.Buffers.size() < K.Objects.size())
    Launch.Buffers.resize(K.Objects.size());
  bool IsAligned = true;
  for (uint32_t I : Loaded.Buffers) {
    Buffer &B = Launch.Buffers[I];
    Reach.find(uint64_t(Launch.Fields[K.Objects[I].Field]), In.Device,
               Work.Recent, B);
    Reach.narrowToRegion(B, Launch.Graph ? &K : nullptr);
    IsAligned &= !(B.Pointer & (K.Objects[I].Alignment - 1));
    Work.HasUnknownPointer |= B.State == PointerState::Unknown;
  }

  auto Choose = [&] {
    return IsAligned && contractHolds(K, Memo, Work) ? Loaded.IfContractHolds
                                                     : Loaded.Otherwise;
  };
  Variant Chosen = Choose();
  if (Chosen == Variant::Original)
    return Chosen;
  for (uint32_t I : Loaded.Buffers) {
    Buffer &B = Launch.Buffers[I];
    uint64_t Own = B.Low;
    Reach.widenOnBorder(B, In.Device);
    if (B.Low != Own && Chosen == Variant::Full && reachesAhead(K, I, Work))
      B.Low = Own;
  }
  widenStencils(Launch.Buffers, Loaded.Buffers);
  if (Chosen == Variant::Full)
    Chosen = Choose();
  return Options.Solver && Chosen != Variant::Original
             ? askSolver(In, Loaded, Chosen, Work)
             : Chosen;
}

void Planner::noteCapture(const Context &In, const LoadedKernel &Loaded,
                          void **Arguments) {
  const Kernel &K = *Loaded.Described;
  if (Reach.hasRegions())
    for (uint32_t I : Loaded.Buffers)
      Reach.noteCapture(K.Fields[K.Objects[I].Field].read(Arguments), In.Device,
                        &K);
}

bool Planner::copyAttributes(LoadedKernel &K, CUfunction To) const {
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

void Planner::giveUp(LoadedKernel &K, Variant Chosen, const std::string &Why) {
  if (!K.Variants[size_t(Chosen)].HasWarned.exchange(true))
    warn("kernel " + K.Described->Name +
         " runs unchecked, as its checked variant " + Why);
}

CUfunction Planner::load(Context &In, LoadedKernel &K, Variant &Chosen,
                         const abi::LaunchConfig &Config) {
  if (!In.mapLog())
    return nullptr;
  LoadedVariant &V = K.Variants[size_t(Chosen)];
  if (uint64_t Now = epoch(); V.AttributesAsOf != Now) {
    RelaxedCapture Relaxed(Cuda);
    CUfunction Handle = nullptr;
    if (Cuda.cuModuleGetFunction(
            &Handle, K.In->Handle,
            variantSymbol(*K.Described, Chosen, K.In->Code->Id).c_str()) !=
            CUDA_SUCCESS ||
        !copyAttributes(K, Handle)) {
      giveUp(K, Chosen, "cannot be loaded");
      return nullptr;
    }
    int MostThreads = 0;
    Cuda.cuFuncGetAttribute(&MostThreads,
                            CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK, Handle);
    V.Handle = Handle, V.MostThreads = MostThreads, V.AttributesAsOf = Now;
  }
  if (K.MayRecurse && Options.RecursionBytes) {
    // The last checked frame starts within the allowance, and may end beyond
    // it. So may that of an inspection.
    constexpr size_t LastFrame = 640;
    if (!In.growStack(Options.RecursionBytes + LastFrame)) {
      giveUp(K, Chosen, "needs a larger stack; lower recursion_bytes");
      return nullptr;
    }
  }
  Wide Threads = Wide(Config.Block.X) * Config.Block.Y * Config.Block.Z;
  // Then the original is refused, and so the program learns of it.
  if (Threads > K.MostThreads)
    return nullptr;
  if (Threads > V.MostThreads && Chosen != K.Otherwise)
    return load(In, K, Chosen = K.Otherwise, Config);
  return V.Handle;
}

void joinArguments(const Kernel &K, void **Own, std::vector<uint64_t> &Extras,
                   std::vector<void *> &All) {
  All.resize(K.ParamBytes.size() + 1);
  *std::copy_n(Own, K.ParamBytes.size(), All.data()) = Extras.data();
}

static uint64_t elementsAhead(const Buffer &B, uint32_t ElementBytes) {
  // Unknown memory reaches so far that its Low wraps.
  bool IsInside = B.Pointer - B.Low < B.High - B.Low;
  return IsInside && ElementBytes
             ? std::min((B.High - B.Pointer) / ElementBytes, abi::MostElements)
             : 0;
}

void Planner::setArguments(Context &In, const LoadedKernel &K, void **Own,
                           uint64_t Number, CUdeviceptr Table,
                           Workspace &Work) const {
  Work.Extras.resize(abi::NumFixedExtras +
                     abi::NumBufferExtras * K.Buffers.size());
  uint64_t *Next = Work.Extras.data();
  Next[abi::ExtraLog] = In.mapLog();
  Next[abi::ExtraLaunch] = Number;
  Next[abi::ExtraTable] = Table;
  Next[abi::ExtraStack] = K.MayRecurse ? Options.RecursionBytes : UINT64_MAX;
  Next += abi::NumFixedExtras;
  for (uint32_t I : K.Buffers) {
    const Buffer &B = Work.Launch.Buffers[I];
    Next[abi::BufferBefore] = B.Pointer - B.Low;
    Next[abi::BufferBytes] = B.High - B.Low;
    Next[abi::BufferStart] = B.Low;
    Next[abi::BufferElements] =
        elementsAhead(B, K.Described->Objects[I].ElementBytes);
    Next += abi::NumBufferExtras;
  }
  joinArguments(*K.Described, Own, Work.Extras, Work.Arguments);
}

} // namespace gpubounds
