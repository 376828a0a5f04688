#include "Runtime/Launch/LaunchCache.h"

#include <algorithm>
#include <cstring>

namespace gpubounds {

/// Of what the pointers' values do not show.
static uint64_t hashOf(const abi::PointerOrigin *List) {
  uint64_t Hash = 0;
  for (; List && List->Key; ++List)
    for (uint64_t Word : {uint64_t(uintptr_t(List->Base) ^ List->IsBaseNew),
                          List->PartStart, List->PartEnd})
      Hash = ((Hash ^ Hash >> 32) + Word) * 0x9e3779b97f4a7c15;
  return Hash;
}

void LaunchCache::keep(const Context &In, const LoadedKernel &K,
                       Variant Planned, const LaunchRequest &Request,
                       const Workspace &Work, uint64_t Losses) {
  forget();
  Chosen = Planned;
  if (K.UsesTable || K.MayRecurse || K.Otherwise == Variant::Original ||
      Work.Bounds.RestsOnNeighbours)
    return;
  Ids.clear();
  for (uint32_t I : K.Buffers) {
    const Buffer &B = Work.Launch.Buffers[I];
    if (!B.Pointer)
      continue;
    if (!B.restsOnOwnerAlone(In.Device.Ordinal) || givesLeeway(B.By))
      return;
    Ids.emplace_back(B.Pointer, B.Owner.Id);
    // A new neighbour would make the pointer an end pointer too.
    if (Planned != Variant::Original && !B.IsClearOfBorders)
      Ids.emplace_back(B.Pointer - 1, B.IdBefore);
  }
  Config = Work.Launch.Config, Launched = Work.Launch.Where;
  Fields = Work.Launch.Fields;
  if (Planned != Variant::Original)
    Extras = Work.Extras;
  NumLosses = Losses, Origins = hashOf(Request.Origins);
}

bool LaunchCache::covers(const Kernel &K, const LaunchRequest &Request,
                         const Place &Where, const Allocations &Memory) const {
  if (NumLosses != Memory.numBoundsChanges() ||
      Origins != hashOf(Request.Origins) ||
      std::memcmp(&Config, &Request.Config, offsetof(LaunchConfig, Stream)) !=
          0 ||
      (Chosen != Variant::Original &&
       std::memcmp(&Launched, &Where, sizeof Where) != 0))
    return false;
  for (size_t I = 0; I < Fields.size(); ++I)
    if (K.Fields[I].read(Request.Arguments) != Fields[I])
      return false;
  return std::all_of(Ids.begin(), Ids.end(), [&](auto Known) {
    return Memory.idAt(Known.first) == Known.second;
  });
}

} // namespace gpubounds
