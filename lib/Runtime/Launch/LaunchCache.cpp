#include "Runtime/Launch/LaunchCache.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpubounds {

static uint64_t hashOf(const LaunchFacts &Launch) {
  const auto &[Grid, Block] = std::tie(Launch.Config.Grid, Launch.Config.Block);
  uint64_t Hash = Launch.Where.StackNumber;
  auto Add = [&](uint64_t Word) { Hash = (Hash << 7 | Hash >> 57) * 5 + Word; };
  const abi::CallChain &Chain = Launch.Where.Chain;
  for (uint32_t Word :
       {Grid.X, Grid.Y, Grid.Z, Block.X, Launch.Where.ScriptLine,
        Chain.Sites[(Chain.Depth - 1) % abi::CallChain::Capacity]})
    Add(Word);
  for (Wide Field : Launch.Fields)
    Add(Field);
  return Hash;
}

template <class T>
static bool areSame(const std::vector<T> &A, const std::vector<T> &B) {
  return A.size() == B.size() &&
         (A.empty() || !std::memcmp(A.data(), B.data(), A.size() * sizeof(T)));
}

static bool isFor(const LaunchCache::Plan &P, const Workspace &Work) {
  const LaunchFacts &Then = P.Launch, &Now = Work.Launch;
  return areSame(Then.Fields, Now.Fields) && areSame(P.Origins, Work.Origins) &&
         !std::memcmp(&Then.Config, &Now.Config,
                      offsetof(LaunchConfig, Stream)) &&
         Then.Config.ClusterBlocks == Now.Config.ClusterBlocks &&
         (P.Chosen == Variant::Original ||
          !std::memcmp(&Then.Where, &Now.Where, sizeof Now.Where));
}

LaunchCache::Plan *LaunchCache::find(Workspace &Work, const Allocations &Memory,
                                     const Proofs &Jit) {
  NumChanges = Memory.numChanges(), ProofsAsOf = Jit.epoch();
  if (uint64_t Now = Memory.numBoundsChanges();
      std::exchange(NumBoundsChanges, Now) != Now && !Plans.empty())
    forget();
  auto It = Plans.find(Hash = hashOf(Work.Launch));
  if (It == Plans.end())
    return nullptr;
  Plan &P = It->second;
  if (P.Chosen != Variant::Original && P.ProofsAsOf != ProofsAsOf)
    return nullptr;
  auto IsThere = [&](auto Known) {
    return Work.Recent.idAt(Known.first, Memory) == Known.second;
  };
  return isFor(P, Work) && P.NumChanges.value_or(NumChanges) == NumChanges &&
                 std::all_of(P.Ids.begin(), P.Ids.end(), IsThere)
             ? &P
             : nullptr;
}

void LaunchCache::keep(const Context &In, const LoadedKernel &K, Variant Chosen,
                       Workspace &Work, const Allocations &Memory) {
  const std::vector<Buffer> &Buffers = Work.Launch.Buffers;
  auto IsSteady = [&](uint32_t I) {
    const Buffer &B = Buffers[I];
    return !B.Pointer ||
           (B.restsOnOwnerAlone(In.Device.Ordinal) && !givesLeeway(B.By));
  };
  // To keep a launch costs more than to plan it.
  if (!Work.Planned.add(Hash + uintptr_t(this) + (NumBoundsChanges << 32)) ||
      K.UsesHeap || K.MayRecurse || !Work.Bounds.Alternatives.empty() ||
      (Work.Bounds.RestsOnNeighbours && !Memory.SeesAll) ||
      !std::all_of(K.Buffers.begin(), K.Buffers.end(), IsSteady))
    return;
  if (constexpr size_t MostPlans = 1024; Plans.size() == MostPlans)
    forget();
  Plan &P = Plans[Hash];
  P.Chosen = Chosen, P.Origins = Work.Origins, P.Extras = Work.Extras;
  P.Launch = Work.Launch, P.ProofsAsOf = ProofsAsOf;
  P.NumChanges =
      Work.Bounds.RestsOnNeighbours ? std::optional(NumChanges) : std::nullopt;
  P.Ids.clear();
  for (uint32_t I : K.Buffers) {
    const Buffer &B = Buffers[I];
    if (!B.Pointer)
      continue;
    if (std::none_of(P.Ids.begin(), P.Ids.end(),
                     [&](auto Known) { return Known.second == B.Owner.Id; }))
      P.Ids.emplace_back(B.Pointer, B.Owner.Id);
    // A new neighbour would make the pointer an end pointer too.
    if (Chosen != Variant::Original && !B.IsClearOfBorders)
      P.Ids.emplace_back(B.Pointer - 1, B.IdBefore);
  }
}

} // namespace gpubounds
