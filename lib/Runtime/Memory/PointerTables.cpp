#include "Runtime/Memory/PointerTables.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpubounds {

static_assert(sizeof(abi::PointerTable) == sizeof(abi::PointerRange));

constexpr size_t SlotBytes = sizeof(abi::PointerRange);

static bool areSame(const abi::PointerTable &A, const abi::PointerTable &B) {
  return std::memcmp(&A, &B, sizeof A) == 0;
}

/// There is room for the whole table, and for changes that wait behind it.
static size_t stagingBytes(const PointerTables::Table &T) {
  return T.Capacity + T.Capacity / 2;
}

/// The slots of \p T that are out of date, of which the header is the first.
static std::vector<SpacedRanges::Span>
outdatedIn(const PointerTables::Table &T, const SpacedRanges &Ranges,
           const abi::PointerTable &Header) {
  // Another copy costs more than this many slots do.
  constexpr size_t WidestGap = 128;
  std::vector<SpacedRanges::Span> Changed, Joined;
  Ranges.changesSince(T.Version, Changed);
  std::sort(Changed.begin(), Changed.end(),
            [](auto &A, auto &B) { return A.Begin < B.Begin; });
  if (!T.Version || !areSame(T.Header, Header))
    Joined.push_back({0, 1});
  for (auto [Begin, End] : Changed)
    if (!Joined.empty() && Begin <= Joined.back().End + WidestGap)
      Joined.back().End = std::max(Joined.back().End, End + 1);
    else if (Begin != End)
      Joined.push_back({Begin + 1, End + 1});
  return Joined;
}

PointerTables::OfContext &PointerTables::of(const Context &In) {
  auto It = ByContext.find(In.Id);
  if (It == ByContext.end())
    It = ByContext
             .emplace(In.Id, OfContext{{Cuda, Memory, In.Device, In.OwnerId}})
             .first;
  return It->second;
}

std::optional<uint64_t> PointerTables::idOf(CUstream Stream) const {
  // A context has one legacy stream.
  unsigned long long Id = UINT64_MAX;
  if (Stream && Cuda.cuStreamGetId(Stream, &Id) != CUDA_SUCCESS)
    return std::nullopt;
  return Id;
}

/// It stops at the second busy one, after which no stream may change \p T.
void PointerTables::forgetIdleUsers(Table &T) const {
  size_t NumBusy = 0;
  for (auto It = T.Users.begin(); It != T.Users.end() && NumBusy < 2;)
    if (It->second.IsOpen ||
        Cuda.cuEventQuery(It->second.Done) != CUDA_SUCCESS) {
      ++NumBusy, ++It;
    } else {
      Cuda.cuEventDestroy(It->second.Done);
      It = T.Users.erase(It);
    }
}

/// Stages the copies that bring \p T up to date, if it has room and no other
/// stream may be using it.
bool PointerTables::renew(Table &T, const SpacedRanges &Ranges,
                          const abi::PointerTable &Header,
                          uint64_t StreamId) const {
  forgetIdleUsers(T);
  if (T.Users.size() > T.Users.count(StreamId))
    return false;
  std::vector<SpacedRanges::Span> Spans = outdatedIn(T, Ranges, Header);
  size_t Next = T.Users.empty() ? 0 : T.NumStaged, Needed = Next;
  for (auto [Begin, End] : Spans)
    Needed += (End - Begin) * SlotBytes;
  if (Needed > stagingBytes(T))
    return false;
  T.Copies.clear();
  auto Stage = [&](const void *From, size_t NumSlots) {
    std::copy_n(static_cast<const char *>(From), NumSlots * SlotBytes,
                T.Staging + Next);
    Next += NumSlots * SlotBytes;
  };
  for (auto [Begin, End] : Spans) {
    T.Copies.push_back({Begin * SlotBytes, Next, (End - Begin) * SlotBytes});
    if (!Begin)
      Stage(&Header, ++Begin);
    Stage(Ranges.slots().data() + (Begin - 1), End - Begin);
  }
  T.Header = Header, T.Version = Ranges.version(), T.NumStaged = Next;
  T.IsPrivate = !T.Users.empty();
  return true;
}

/// Memory is never given back, as freeing it would wait for the GPU.
PointerTables::Lease PointerTables::place(OfContext &Own,
                                          const abi::PointerTable &Header,
                                          uint64_t StreamId) const {
  constexpr size_t Allowance = 4 << 20, MostCopies = 12, MostLooks = 4;
  const SpacedRanges &Ranges = Own.Content.ranges();
  size_t Bytes =
      (std::max(Ranges.slots().size(), SpacedRanges::GroupSlots) + 1) *
      SlotBytes;
  auto IsFree = [&](const Lease &T) {
    return T->Capacity >= Bytes && T.use_count() == 1;
  };
  auto Take = [&](auto It) {
    Lease Found = std::move(*It);
    Own.Retired.erase(It);
    return Found;
  };
  // The stream's own last table needs the least. Then the oldest is the most
  // likely to be idle.
  auto Last = std::find_if(Own.Retired.rbegin(), Own.Retired.rend(),
                           [&](auto &T) { return T->Users.count(StreamId); });
  if (Last != Own.Retired.rend() && IsFree(*Last) &&
      renew(**Last, Ranges, Header, StreamId))
    return Take(std::prev(Last.base()));
  size_t Total = 0, Looks = 0;
  for (auto It = Own.Retired.begin(); It != Own.Retired.end(); ++It) {
    Total += (*It)->Capacity;
    if (IsFree(*It) && ++Looks <= MostLooks &&
        renew(**It, Ranges, Header, StreamId))
      return Take(It);
  }
  // The odd size keeps its end from being the start of the program's buffer.
  Table Fresh{0, Bytes / Granule * Granule + Padding};
  if (Total > Allowance + MostCopies * Bytes || Own.IsPinningRefused ||
      Cuda.cuMemAlloc(&Fresh.Address, Fresh.Capacity) != CUDA_SUCCESS)
    return nullptr;
  void *Pinned = nullptr;
  Own.IsPinningRefused =
      Cuda.cuMemHostAlloc(&Pinned, stagingBytes(Fresh), 0) != CUDA_SUCCESS;
  Fresh.Staging = static_cast<char *>(Pinned);
  return !Own.IsPinningRefused && renew(Fresh, Ranges, Header, StreamId)
             ? std::make_shared<Table>(std::move(Fresh))
             : nullptr;
}

/// Puts the last update of \p T in \p Stream. Other streams may be reading the
/// table, but these are the same bytes.
bool PointerTables::send(Table &T, uint64_t StreamId, CUstream Stream) const {
  CUevent Done = T.Users.count(StreamId) ? T.Users[StreamId].Done : nullptr;
  if (!Done &&
      Cuda.cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return false;
  T.Users[StreamId] = {Done};
  return std::all_of(T.Copies.begin(), T.Copies.end(),
                     [&](Table::Copy C) {
                       return Cuda.cuMemcpyHtoDAsync(
                                  T.Address + C.To, T.Staging + C.From, C.Bytes,
                                  Stream) == CUDA_SUCCESS;
                     }) &&
         Cuda.cuEventRecord(Done, Stream) == CUDA_SUCCESS;
}

CUdeviceptr PointerTables::allocateZeros(Context &In, size_t Bytes) const {
  CUdeviceptr Address = 0;
  std::vector<char> Zeros(Bytes);
  // A fill would be a kernel, which may have to wait for the program's.
  bool IsDone =
      In.copyStream() && Cuda.cuMemAlloc(&Address, Bytes) == CUDA_SUCCESS &&
      Cuda.cuMemcpyHtoDAsync(Address, Zeros.data(), Bytes, In.copyStream()) ==
          CUDA_SUCCESS &&
      In.settle(In.copyStream());
  return IsDone ? Address : 0;
}

PointerTables::Lease PointerTables::acquire(Context &In, CUstream Stream,
                                            bool UsesHeap,
                                            RecentAnswers *Recent) {
  std::optional<uint64_t> StreamId = idOf(Stream);
  if (!StreamId)
    return nullptr;
  RelaxedCapture Relaxed(Cuda);
  std::lock_guard Locked(Lock);
  OfContext &Own = of(In);
  if (UsesHeap && !Own.Heap && !Own.HasLostHeap) {
    Memory.expectUndescribedMemory();
    Own.Heap = allocateZeros(In, sizeof(abi::HeapIndex));
    HasHeap = true;
    Own.HasLostHeap = !Own.Heap;
  }
  if (Options.Summary && !Own.Misses)
    Own.Misses = allocateZeros(In, sizeof(uint64_t));
  Own.Content.update(Recent);
  const SpacedRanges &Ranges = Own.Content.ranges();
  Lease &T = Own.Current;
  bool IsOutdated = !T || T->Version != Ranges.version();
  // A search among fewer is as quick as a hint. Any content will do.
  if (constexpr size_t Many = 8;
      IsOutdated && !Own.Hints && Ranges.slots().size() > Many)
    Cuda.cuMemAlloc(&Own.Hints, sizeof(abi::RangeHints) + Padding);
  abi::PointerTable Header{
      uint32_t(Ranges.slots().size()), Own.Content.isProvisional(),
      Own.HasLostHeap ? 0 : Own.Heap, Own.Misses, Own.Hints};
  IsOutdated = IsOutdated || !areSame(T->Header, Header);
  if (!IsOutdated && T->Users.count(*StreamId))
    return T;

  if (IsOutdated || T->IsPrivate) {
    close(Own, *StreamId, Stream);
    if (T)
      Own.Retired.push_back(std::move(T));
    if (T = place(Own, Header, *StreamId); !T)
      return nullptr;
  } else if (constexpr size_t ManyStreams = 64;
             T->Users.size() > ManyStreams && T.use_count() == 1) {
    forgetIdleUsers(*T);
  }
  if (send(*T, *StreamId, Stream))
    return T;
  // What it holds is not known, and so its next update is a whole one.
  T->Version = 0;
  return nullptr;
}

void PointerTables::close(OfContext &Own, uint64_t StreamId,
                          CUstream Stream) const {
  if (auto Last = Own.Open.extract(StreamId)) {
    Table::User &U = Last.mapped()->Users[StreamId];
    Cuda.cuEventRecord(U.Done, Stream);
    U.IsOpen = false;
  }
}

/// An event costs as much as half a launch, so a busy stream goes without. If
/// it never launches again, its table is lost, and so only a few may.
void PointerTables::submitted(const Context &In, const Lease &T,
                              CUstream Stream) {
  constexpr unsigned Busy = 8, MostOpen = 4;
  uint64_t StreamId = idOf(Stream).value_or(0);
  std::lock_guard Locked(Lock);
  auto It = T->Users.find(StreamId);
  if (It == T->Users.end() || It->second.IsOpen)
    return;
  OfContext &Own = of(In);
  close(Own, StreamId, Stream);
  Table::User &U = It->second;
  U.IsOpen = ++U.NumLaunches > Busy && Own.Open.size() < MostOpen;
  if (U.IsOpen)
    Own.Open[StreamId] = T;
  else
    Cuda.cuEventRecord(U.Done, Stream);
}

void PointerTables::expectGraphs(const Context &In) {
  std::lock_guard Locked(Lock);
  of(In).Content.dropRegions();
}

void PointerTables::loseHeap(const Context &In) {
  Memory.expectUndescribedMemory();
  std::lock_guard Locked(Lock);
  of(In).HasLostHeap = true;
}

uint64_t PointerTables::numMisses(Context &In) {
  std::unique_lock Locked(Lock);
  CUdeviceptr Counter = of(In).Misses;
  Locked.unlock();
  return Counter ? In.readCounter(Counter) : 0;
}

} // namespace gpubounds
