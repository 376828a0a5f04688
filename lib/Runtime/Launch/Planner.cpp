#include "Runtime/Launch/Planner.h"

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

/// The least and the greatest offset from the pointer to \p Object on that one
/// of a few threads is certain to touch. The least is abi::Anywhere if none is.
static std::pair<uint64_t, uint64_t>
touchedAhead(const Kernel &K, uint32_t Object, Workspace &Work) {
  Wide Least = abi::Anywhere, Greatest = 0;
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
      if (!evaluate(K.Model, Read, Work.Values))
        continue;
      for (const Site &S : K.Sites)
        if (S.Model && S.Model->Object == Object &&
            Work.Values[S.Model->MustReach] >= 0 &&
            Work.Values[S.Model->Offset] >= 0) {
          Least = std::min(Least, Work.Values[S.Model->Offset]);
          Greatest = std::max(Greatest, Work.Values[S.Model->Offset]);
        }
    }
  return {Least, Greatest};
}

void Planner::findAlternatives(const Context &In, const LoadedKernel &K,
                               Variant Chosen, Workspace &Work) {
  for (uint32_t I : K.Buffers) {
    const Buffer &B = Work.Launch.Buffers[I];
    uint32_t Stride = K.Described->Objects[I].Stride;
    uint64_t Slack = slackOf(B, Stride);
    if (!Slack && (Chosen != Variant::Full || !isDisplaced(B)))
      continue;
    // A pointer that is used where it lies is not on its way elsewhere.
    auto [First, Last] = touchedAhead(*K.Described, I, Work);
    if (B.Owner.holds(B.Pointer) && B.Owner.holds(B.Pointer + First))
      continue;
    Work.RestsOnNeighbours |= Slack != 0;
    std::optional<Buffer> Other;
    // As with a - (1 + lda), for a matrix whose indices start at 1. One
    // element alone is more likely an overrun.
    if (First < abi::Anywhere && First < Last)
      Other = Reach.startingAt(B, First, In.Device);
    if (!Other && Slack)
      Other = Reach.alternativeTo(B, Stride, Slack, In.Device);
    if (Other)
      Work.Alternatives.emplace_back(I, *Other), Work.RestsOnNeighbours = true;
  }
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
  if (Options.SolverWait && !Work.Launch.Graph && Work.Alternatives.empty() &&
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
  Work.HasUnknownPointer = Work.RestsOnNeighbours = false;
  Work.Alternatives.clear();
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
    // Then the pointer is not the end of the buffer before it.
    if (B.Low != Own && Chosen == Variant::Full &&
        touchedAhead(K, I, Work).first < abi::Anywhere)
      B.Low = Own;
    Work.RestsOnNeighbours |= Reach.joinAdjacent(B, In.Device);
  }
  widenStencils(Launch.Buffers, Loaded.Buffers);
  findAlternatives(In, Loaded, Chosen, Work);
  if (Chosen == Variant::Full)
    Chosen = Choose();
  if (Chosen == Variant::Full && !Work.Alternatives.empty()) {
    auto Swap = [&] {
      for (auto &[I, Other] : Work.Alternatives)
        std::swap(Launch.Buffers[I], Other);
    };
    Swap();
    Chosen = Choose();
    if (Chosen == Variant::Full)
      Swap();
  }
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

void Planner::setArguments(Context &In, LoadedKernel &K, void **Own,
                           uint64_t Number, CUdeviceptr Table,
                           Workspace &Work) const {
  Work.Extras.resize(abi::NumFixedExtras +
                     abi::NumBufferExtras * K.Buffers.size());
  uint64_t *Next = Work.Extras.data();
  Next[abi::ExtraLog] = In.mapLog();
  Next[abi::ExtraLaunch] = Number;
  Next[abi::ExtraTable] = Table;
  Next[abi::ExtraStack] = K.MayRecurse ? Options.RecursionBytes : UINT64_MAX;
  Next[abi::ExtraTolerated] = Tolerated.sitesOf(K);
  Next[abi::ExtraAlternatives] =
      Work.Alternatives.empty() ? 0 : K.Buffers.size();
  Next += abi::NumFixedExtras;
  auto Other = Work.Alternatives.begin();
  for (uint32_t I : K.Buffers) {
    const Buffer &B = Work.Launch.Buffers[I];
    Next[abi::BufferBefore] = B.Pointer - B.Low;
    Next[abi::BufferBytes] = B.High - B.Low;
    Next[abi::BufferStart] = B.Low;
    Next[abi::BufferElements] =
        elementsAhead(B, K.Described->Objects[I].ElementBytes);
    Next[abi::AlternativeStart] = Next[abi::AlternativeBytes] = 0;
    if (Other != Work.Alternatives.end() && Other->first == I) {
      const Buffer &Second = Other++->second;
      Next[abi::AlternativeStart] = Second.Low;
      Next[abi::AlternativeBytes] = Second.High - Second.Low;
    }
    Next += abi::NumBufferExtras;
  }
  joinArguments(*K.Described, Own, Work.Extras, Work.Arguments);
}

} // namespace gpubounds
