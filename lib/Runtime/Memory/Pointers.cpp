#include "Runtime/Memory/Pointers.h"

#include <algorithm>
#include <cerrno>
#include <sys/syscall.h>
#include <unistd.h>
#include <utility>

namespace gpubounds {

bool isHostMemory(uint64_t Address) {
  // The kernel reads the signal set before it refuses the request.
  constexpr int NoSuchRequest = -1;
  constexpr uint64_t SetBytes = 8;
  int Saved = errno;
  bool IsReadable = syscall(SYS_rt_sigprocmask, NoSuchRequest,
                            Address & -SetBytes, nullptr, SetBytes) < 0 &&
                    errno == EINVAL;
  errno = Saved;
  return IsReadable;
}

bool shields(const Allocation &Before, uint64_t Start) {
  return Before.IsPadded && Start - (Before.end() + Padding) < Granule;
}

/// The driver has two ways to say it, and either will do.
bool Pointers::isReachable(uint64_t Address) const {
  CUpointer_attribute Wanted[] = {CU_POINTER_ATTRIBUTE_DEVICE_POINTER,
                                  CU_POINTER_ATTRIBUTE_ACCESS_FLAGS};
  uint64_t Mapped = 0, Access = 0;
  void *Into[] = {&Mapped, &Access};
  return Cuda.cuPointerGetAttributes(std::size(Wanted), Wanted, Into,
                                     Address) != CUDA_SUCCESS ||
         Mapped || Access;
}

PointerState Pointers::stateOf(const Allocation &A, Gpu From) const {
  if (A.IsFreed)
    return PointerState::Freed;
  bool IsElsewhere = A.Device != From.Ordinal && A.Kind != MemoryKind::Pinned &&
                     A.Kind != MemoryKind::Managed;
  return IsElsewhere && !isReachable(A.Start) ? PointerState::OnOtherDevice
                                              : PointerState::Live;
}

bool Pointers::isStillGone(uint64_t Address, Gpu From) const {
  return !Memory.mayBeUndescribed() &&
         !(From.ReachesPageableMemory && isHostMemory(Address));
}

std::optional<Allocation> Pointers::live(uint64_t Address, Gpu From) {
  std::optional<Allocation> A = Memory.holding(Address);
  return A && stateOf(*A, From) == PointerState::Live ? A : std::nullopt;
}

/// For a pointer in the gap between allocations.
std::optional<Allocation> Pointers::nearest(uint64_t Pointer, Gpu From) {
  uint64_t GranuleStart = Pointer / Granule * Granule;
  std::optional<Allocation> Before = live(Pointer - 1, From);
  if (!Before && GranuleStart != Pointer)
    Before = live(GranuleStart, From);
  if (Before && Before->end() == Pointer)
    return Before;
  std::optional<Allocation> After = live(GranuleStart + Granule, From);
  // Beside pinned memory lies pageable memory, which some GPUs can reach.
  if (Before && Before->Kind == MemoryKind::Pinned)
    Before.reset();
  if (After && (After->Start <= Pointer || After->Kind == MemoryKind::Pinned))
    After.reset();
  if (Before && After)
    return Pointer - Before->end() <= After->Start - Pointer ? Before : After;
  return Before ? Before : After;
}

/// For a pointer that the driver does not know.
void Pointers::explain(Buffer &B, Gpu From) {
  // No GPU memory lies this low.
  constexpr uint64_t NearNull = uint64_t(1) << 32;
  if (std::optional<Allocation> Gone = Memory.goneFrom(B.Pointer);
      Gone && isStillGone(B.Pointer, From))
    B.State = PointerState::Freed, B.Owner = *Gone;
  else if (B.Owner.Id)
    return;
  else if (!From.ReachesPageableMemory && isHostMemory(B.Pointer))
    B.State = PointerState::OnHost;
  else if (B.Pointer < NearNull && Memory.lastFailure() &&
           !isHostMemory(B.Pointer))
    B.State = PointerState::Null;
  else
    B.Low -= abi::Anywhere, B.High += abi::Anywhere;
}

/// Programs pass p - offset, which may lie in anything, and add the offset back
/// on the GPU. Other accesses through \p B are still what its state says.
void Pointers::allowWayBack(Buffer &B, Gpu From) {
  if ((B.State != PointerState::OnHost && B.State != PointerState::Freed) ||
      B.Pointer == B.Owner.Start)
    return;
  if (std::optional<Allocation> Next = Memory.following(B.Pointer);
      Next && live(Next->Start, From))
    B.Low = Next->Start, B.High = Next->end();
}

Buffer Pointers::find(uint64_t Pointer, Gpu From) {
  Buffer B{Pointer, Pointer, Pointer};
  if (Pointer < abi::NullPage) {
    B.State = PointerState::Null, B.IsClearOfBorders = true;
    return B;
  }
  std::optional<Allocation> Holder = Memory.holding(Pointer);
  if (Holder)
    B.Owner = *Holder, B.State = stateOf(*Holder, From);
  if (Holder && Holder->holds(Pointer)) {
    if (B.State == PointerState::Live)
      B.Low = Holder->Start, B.High = Holder->end();
    std::optional<Allocation> Before =
        Pointer == Holder->Start ? Memory.preceding(Pointer - 1) : std::nullopt;
    B.IsClearOfBorders =
        Pointer != Holder->Start || (Before && shields(*Before, Pointer));
    allowWayBack(B, From);
    return B;
  }
  // It may be the end of a live neighbour, even if it is also freed memory.
  if (std::optional<Allocation> Near = nearest(Pointer, From))
    B = {Pointer, Near->Start, Near->end(), *Near, 0, PointerState::Live};
  if (!Holder)
    explain(B, From);
  allowWayBack(B, From);
  B.IsClearOfBorders = true;
  return B;
}

void Pointers::find(uint64_t Pointer, Gpu From, Cache &Recent, Buffer &Found) {
  Answer &Known = Recent[Pointer * 0x9e3779b97f4a7c15 >> (64 - CacheBits)];
  uint64_t Losses = Memory.numLosses();
  if (Known.Found.Pointer == Pointer && Known.NumLosses == Losses &&
      Known.Device == From.Ordinal &&
      Known.Found.Owner.Id == (Pointer ? Memory.idAt(Pointer) : 0)) {
    Found = Known.Found;
    return;
  }
  Found = find(Pointer, From);
  // The way back from host memory depends on the latest allocation.
  if (Found.Owner.Id ? Found.restsOnOwnerAlone(From)
                     : Found.State != PointerState::OnHost)
    Known = {Found, Losses, From.Ordinal};
}

void Pointers::narrowToRegion(Buffer &B, const void *InGraph) {
  if (!hasRegions() || B.State != PointerState::Live)
    return;
  Regions &Pools = Memory.regions();
  std::optional<RegionReach> Found =
      InGraph ? Pools.findCaptured(InGraph, B.Pointer, B.Owner)
              : Pools.find(B.Pointer, B.Owner);
  if (!Found)
    return;
  B.Owner = Found->Owner, B.Low = Found->Low, B.High = B.Owner.end();
  if (B.Owner.IsFreed)
    B.State = PointerState::Freed, B.Low = B.High = B.Pointer;
  else if (!InGraph && B.Low != B.Owner.Start)
    B.RegionBefore = std::exchange(B.Low, B.Owner.Start);
}

void Pointers::noteCapture(uint64_t Pointer, Gpu From, const void *Kernel) {
  if (Buffer B = find(Pointer, From); B.State == PointerState::Live)
    Memory.regions().noteCapture(Kernel, Pointer, B.Owner);
}

void Pointers::widenOnBorder(Buffer &B, Gpu From) {
  if (B.RegionBefore)
    B.Low = B.RegionBefore;
  B.IdBefore = B.IsClearOfBorders ? 0 : Memory.idAt(B.Pointer - 1);
  if (!B.IdBefore)
    return;
  if (std::optional<Allocation> Before = live(B.Pointer - 1, From);
      Before && Before->end() == B.Pointer)
    B.Low = Before->Start;
}

bool Pointers::joinAdjacent(Buffer &B, Gpu From) {
  if (B.State != PointerState::Live || B.Owner.IsSeen)
    return false;
  std::optional<Allocation> Whole = Memory.joined(B.Owner);
  if (!Whole)
    return false;
  B.Low = std::min(B.Low, Whole->Start),
  B.High = std::max(B.High, Whole->end());
  // Such a GPU also reaches the parts of the array that are not registered.
  if (Whole->Kind == MemoryKind::Pinned && From.ReachesPageableMemory) {
    B.State = PointerState::Unknown;
    B.Low = B.Pointer - abi::Anywhere, B.High = B.Pointer + abi::Anywhere;
  }
  return true;
}

bool isDisplaced(const Buffer &B) {
  return B.State != PointerState::Unknown && B.State != PointerState::Null &&
         B.Pointer != B.Owner.Start;
}

std::optional<Buffer> Pointers::startingAt(const Buffer &B, uint64_t Offset,
                                           Gpu From) {
  Buffer Other = find(B.Pointer + Offset, From);
  narrowToRegion(Other, nullptr);
  if (Other.State != PointerState::Live || Other.Owner.Start != Other.Pointer ||
      Other.Owner.Start == B.Owner.Start)
    return std::nullopt;
  Other.Pointer = B.Pointer, Other.Low = Other.Owner.Start;
  joinAdjacent(Other, From);
  return Other;
}

uint64_t slackOf(const Buffer &B, uint64_t ElementBytes) {
  constexpr uint64_t LargestVector = 16;
  const Allocation &A = B.Owner;
  if (!isDisplaced(B))
    return 0;
  if (!A.holds(B.Pointer))
    return std::max(ElementBytes, Padding + Granule);
  // A neighbour with no padding leaves as much room as one with.
  uint64_t Slack = std::max(ElementBytes, A.Region ? LargestVector : Padding);
  return A.end() + Padding * A.IsPadded - B.Pointer <= Slack ? Slack : 0;
}

std::optional<Buffer> Pointers::alternativeTo(const Buffer &B,
                                              uint64_t ElementBytes,
                                              uint64_t Slack, Gpu From) {
  uint64_t InGranule = B.Pointer / Granule * Granule;
  // Where a neighbour may start. The last two are in the one before a gap.
  for (uint64_t Probe :
       {B.Pointer + ElementBytes, B.Owner.end(), InGranule + Granule,
        InGranule + 2 * Granule, B.Pointer + Slack, InGranule, InGranule - 1}) {
    Buffer Other = find(Probe, From);
    narrowToRegion(Other, nullptr);
    const Allocation &A = Other.Owner;
    bool IsNear = A.Start > B.Pointer ? A.Start - B.Pointer <= Slack
                                      : !B.Owner.holds(B.Pointer) &&
                                            B.Pointer - A.end() <= Slack;
    if (Other.State != PointerState::Live || !IsNear ||
        A.Start == B.Owner.Start)
      continue;
    Other.Pointer = B.Pointer, Other.Low = A.Start;
    joinAdjacent(Other, From);
    return Other;
  }
  return std::nullopt;
}

static void allowInto(Buffer &B, const Allocation &Home) {
  // Whole buffers of one size are evenly spaced too.
  if (B.Pointer == B.Owner.Start || B.Pointer == B.Owner.end())
    return;
  if (B.State == PointerState::Live)
    B.Low = std::min(B.Low, Home.Start), B.High = std::max(B.High, Home.end());
  else if (B.State == PointerState::Freed || B.State == PointerState::OnHost)
    B.Low = Home.Start, B.High = Home.end();
}

void widenStencils(std::vector<Buffer> &Buffers,
                   const std::vector<uint32_t> &Passed) {
  for (uint32_t Side : Passed) {
    const Buffer &Inside = Buffers[Side];
    const Allocation &Home = Inside.Owner;
    if (Inside.State != PointerState::Live || Inside.Pointer == Home.Start)
      continue;
    for (uint32_t Middle : Passed) {
      uint64_t Centre = Buffers[Middle].Pointer,
               Mirrored = 2 * Centre - Inside.Pointer;
      if (Centre < Home.Start || Centre > Home.end() || Home.holds(Mirrored))
        continue;
      for (uint32_t Other : Passed)
        if (Buffers[Other].Pointer == Mirrored)
          allowInto(Buffers[Other], Home);
    }
  }
}

} // namespace gpubounds
