#include "Runtime/Launch/LaunchCache.h"

#include <algorithm>
#include <cstring>

namespace gpubounds {

static bool areSame(const abi::PointerOrigin &A, const abi::PointerOrigin &B) {
  return std::memcmp(&A, &B, sizeof A) == 0;
}

void LaunchCache::keep(const Context &In, const LoadedKernel &K,
                       Variant Planned, Workspace &Work, uint64_t Losses) {
  forget();
  Chosen = Planned;
  if (K.UsesHeap || K.MayRecurse || K.Otherwise == Variant::Original ||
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
  Fields.swap(Work.Launch.Fields), Extras.swap(Work.Extras);
  NumLosses = Losses, Origins.swap(Work.Origins);
}

bool LaunchCache::covers(const Kernel &K, const LaunchRequest &Request,
                         Workspace &Work, const Place &Where,
                         const Allocations &Memory) const {
  if (NumLosses != Memory.numBoundsChanges() ||
      !std::equal(Origins.begin(), Origins.end(), Work.Origins.begin(),
                  Work.Origins.end(), areSame) ||
      std::memcmp(&Config, &Request.Config, offsetof(LaunchConfig, Stream)) !=
          0 ||
      Config.ClusterBlocks != Request.Config.ClusterBlocks ||
      (Chosen != Variant::Original &&
       std::memcmp(&Launched, &Where, sizeof Where) != 0))
    return false;
  for (size_t I = 0; I < Fields.size(); ++I)
    if (K.Fields[I].read(Request.Arguments) != Fields[I])
      return false;
  return std::all_of(Ids.begin(), Ids.end(), [&](auto Known) {
    return Work.Recent.idAt(Known.first, Memory) == Known.second;
  });
}

} // namespace gpubounds
