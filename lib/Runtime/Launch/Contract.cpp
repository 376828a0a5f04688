#include "Runtime/Launch/Contract.h"
#include "Format/Wording.h"
#include "Runtime/Report/Output.h"
#include "Support/Logic.h"

#include <algorithm>
#include <utility>

namespace gpubounds {

ContractMemo::ContractMemo(const Kernel &K) {
  if (!K.Contract.empty())
    Contract.emplace(K.Contract);
}

Wide valueOf(Input In, const LaunchFacts &Launch) {
  auto Axis = [&](Dim3 Extent) {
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
  case InputKind::ClusterBlocks:
    return Launch.Config.ClusterBlocks;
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

bool ContractMemo::holds(const LaunchFacts &Launch) {
  auto Read = [&](Input In) { return valueOf(In, Launch); };
  return !Contract || Contract->evaluate(Read) >= 0;
}

std::pair<uint64_t, uint64_t> touchedAhead(uint32_t Object,
                                           const LaunchFacts &Launch,
                                           std::vector<Wide> &Scratch) {
  Wide Least = abi::Anywhere, Greatest = 0;
  const Kernel &K = *Launch.Launched;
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
      if (!evaluate(K.Model, Read, Scratch))
        continue;
      for (const Site &S : K.Sites)
        if (S.Model && S.Model->Object == Object &&
            Scratch[S.Model->MustReach] >= 0 && Scratch[S.Model->Offset] >= 0) {
          Least = std::min(Least, Scratch[S.Model->Offset]);
          Greatest = std::max(Greatest, Scratch[S.Model->Offset]);
        }
    }
  return {Least, Greatest};
}

std::optional<uint32_t> misalignedIn(const LaunchFacts &Launch,
                                     const std::vector<uint32_t> &Buffers) {
  for (uint32_t I : Buffers)
    if (Launch.Buffers[I].Pointer & (Launch.Launched->Objects[I].Alignment - 1))
      return I;
  return std::nullopt;
}

/// The values that \p Root is made from, and any rule that stretched a size.
static std::string inputsOf(ExprId Root, const LaunchFacts &Launch) {
  const Kernel &K = *Launch.Launched;
  std::string Text;
  Logic Ignored;
  Rewriter(Ignored, K.Contract, [&](Input In) {
    bool IsPointer =
        In.Kind == InputKind::Field && K.Fields[In.Index].IsPointer;
    Wide Value = valueOf(In, Launch);
    Text += (Text.empty() ? "; " : ", ") +
            describeInput(In, K.Fields, K.Objects) + " = " +
            (IsPointer ? hex(Value) : toString(Value));
    if (In.Kind == InputKind::BytesAfter || In.Kind == InputKind::BytesBefore)
      if (BoundsRule Rule = Launch.Buffers[In.Index].By;
          Rule != BoundsRule::Own)
        Text += std::string(" (by the rule '") + name(Rule) + "')";
    return Ignored.input(In);
  })(Root);
  return Text;
}

std::string explainFailure(const LaunchFacts &Launch,
                           const std::vector<uint32_t> &Buffers) {
  const Kernel &K = *Launch.Launched;
  if (std::optional<uint32_t> I = misalignedIn(Launch, Buffers))
    return "needs " + K.Objects[*I].Name + " is aligned to " +
           countOf(K.Objects[*I].Alignment, "byte") + "; " +
           K.Objects[*I].Name + " = " + hex(Launch.Buffers[*I].Pointer);
  std::vector<Wide> Values;
  if (!evaluate(
          K.Contract, [&](Input In) { return valueOf(In, Launch); }, Values))
    return "its contract overflows 128 bits";
  const ContractClause *First = nullptr;
  // One that an access rests on tells more than one that is there for speed.
  auto Rank = [](const ContractClause &C) {
    return C.Sites.empty() ? UINT32_MAX : C.Sites[0];
  };
  for (const ContractClause &C : K.Clauses)
    if (Values[C.Holds] < 0 && (!First || Rank(C) < Rank(*First)))
      First = &C;
  if (!First)
    return "";
  return (First->Sites.empty() ? ""
                               : K.Sites[First->Sites[0]].Where.str() + " ") +
         "needs " + First->Text + inputsOf(First->Holds, Launch);
}

} // namespace gpubounds
