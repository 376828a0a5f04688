#include "Runtime/Memory/Allocations.h"

namespace gpubounds {

/// The driver packs allocations, in granules, into pages.
constexpr uint64_t Granule = 512, Page = 2 << 20, Padding = 256;

uint64_t paddedSize(uint64_t Bytes) {
  auto RoundUp = [](uint64_t Size, uint64_t Unit) {
    return (Size + Unit - 1) / Unit * Unit;
  };
  uint64_t Padded = Bytes + Padding;
  if (!Bytes || Bytes > UINT64_MAX / 2 ||
      RoundUp(Padded, Page) > RoundUp(Bytes, Page))
    return Bytes;
  // Two allocations of 1 MiB share a page only as long as they are not padded.
  constexpr uint64_t FewPerPage = 16;
  uint64_t PerPage = Page / RoundUp(Bytes, Granule);
  return PerPage <= FewPerPage && Page / RoundUp(Padded, Granule) < PerPage
             ? Bytes
             : Padded;
}

std::optional<Allocation> Allocations::askDriver(uint64_t Address) const {
  CUpointer_attribute Wanted[] = {
      CU_POINTER_ATTRIBUTE_BUFFER_ID, CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      CU_POINTER_ATTRIBUTE_RANGE_SIZE, CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE};
  Allocation A;
  unsigned Type = 0;
  void *Into[] = {&A.Id, &A.Start, &A.Bytes, &A.Device, &Type};
  if (Cuda.cuPointerGetAttributes(std::size(Wanted), Wanted, Into, Address) !=
          CUDA_SUCCESS ||
      !A.Id || Address - A.Start >= A.Bytes)
    return std::nullopt;
  A.IsOnHost = Type == CU_MEMORYTYPE_HOST;
  return A;
}

void Allocations::add(uint64_t Start, uint64_t Bytes,
                      const abi::CallChain &Where) {
  std::optional<Allocation> A = askDriver(Start);
  if (!A)
    return;
  A->Start = Start, A->Bytes = Bytes, A->Where = Where;
  std::lock_guard Guard(Lock);
  // Whatever lay here was freed unseen.
  Seen.erase(Seen.lower_bound(Start), Seen.lower_bound(A->end()));
  Seen[Start] = *A;
}

void Allocations::remove(uint64_t Start) {
  std::lock_guard Guard(Lock);
  Seen.erase(Start);
}

std::optional<Allocation> Allocations::holding(uint64_t Address,
                                               Cache &Recent) {
  std::optional<Allocation> A = askDriver(Address);
  if (!A)
    return std::nullopt;
  Allocation &Cached = Recent[A->Id % Recent.size()];
  if (Cached.Id != A->Id || Cached.Start != A->Start) {
    std::shared_lock Guard(Lock);
    auto It = Seen.find(A->Start);
    Cached = It != Seen.end() && It->second.Id == A->Id ? It->second : *A;
  }
  return Cached;
}

/// For a pointer in the gap between allocations.
std::optional<Allocation> Allocations::nearest(uint64_t Pointer,
                                               Cache &Recent) {
  uint64_t GranuleStart = Pointer / Granule * Granule;
  std::optional<Allocation> Before = holding(Pointer - 1, Recent);
  if (!Before && GranuleStart != Pointer)
    Before = holding(GranuleStart, Recent);
  std::optional<Allocation> After = holding(GranuleStart + Granule, Recent);
  // Beside pinned memory lies pageable memory, which some GPUs can reach.
  if (Before && Before->IsOnHost && Before->end() != Pointer)
    Before.reset();
  if (After && (After->Start <= Pointer || After->IsOnHost))
    After.reset();
  if (Before && After)
    return Pointer - Before->end() <= After->Start - Pointer ? Before : After;
  return Before ? Before : After;
}

Buffer Allocations::find(uint64_t Pointer, Cache &Recent) {
  if (!Pointer)
    return {};
  std::optional<Allocation> Owner = holding(Pointer, Recent);
  if (!Owner || Pointer >= Owner->end())
    Owner = nearest(Pointer, Recent);
  if (Owner)
    return {Pointer, Owner->Start, Owner->end(), *Owner};
  constexpr uint64_t Anywhere = uint64_t(1) << 61;
  return {Pointer, Pointer - Anywhere, Pointer + Anywhere, {}};
}

void Allocations::widenOnBorder(Buffer &B, Cache &Recent) {
  if (!B.Owner.Id || B.Pointer != B.Low)
    return;
  std::optional<Allocation> Before = holding(B.Pointer - 1, Recent);
  if (Before && Before->end() == B.Pointer)
    B.Low = Before->Start;
}

} // namespace gpubounds
