#include "Runtime/Memory/PointerTables.h"

#include <algorithm>
#include <cstring>
#include <utility>

namespace gpubounds {

static_assert(sizeof(abi::PointerTable) == sizeof(abi::PointerRange));

/// Asks the driver again, and says whether the claim has changed.
bool PointerTables::retest(Claim &C, Gpu From) {
  const Allocation &A = C.What;
  LiveMemory Live(Cuda, Memory, From);
  auto Old = std::pair(C.State, C.Border);
  uint64_t Id = Memory.idAt(A.Start);
  if (C.IsGone ? Id || Memory.idAt(A.end() - 1) || !Live.isStillGone(A.Start)
               : Id != A.Id) {
    if (!C.IsGone)
      Memory.remove(A);
    C.State = PointerState::Unknown;
  } else {
    C.State = Live.stateOf(A);
    Buffer Entry{A.Start, A.Start, A.Start, A, 0, C.State, C.IsShielded};
    C.Border = borderOf(Entry, Live);
  }
  return Old != std::pair(C.State, C.Border);
}

void PointerTables::gather(OfContext &Own, Gpu From) {
  // Each launch tests these, since any library may be given their addresses.
  constexpr size_t MostGone = 8;
  auto [Present, Gone] = Memory.snapshot(MostGone);
  std::vector<Claim> Old = std::move(Own.Claims);
  Own.Claims.clear(), Own.GoneClaims.clear();
  auto Known = Old.begin();
  for (size_t I = 0; I < Present.size(); ++I) {
    const Allocation &A = Present[I];
    Claim C{A};
    C.IsShielded = I && shields(Present[I - 1], A.Start);
    while (Known != Old.end() && Known->What.Start < A.Start)
      ++Known;
    if (C.IsShielded && A.Device == From.Ordinal && Known != Old.end() &&
        Known->What.Id == A.Id)
      C.State = LiveMemory(Cuda, Memory, From).stateOf(A);
    else
      retest(C, From);
    Own.Claims.push_back(C);
  }
  auto ByStart = [](const Claim &C, uint64_t Start) {
    return C.What.Start < Start;
  };
  for (const Allocation &A : Gone) {
    auto At = std::lower_bound(Own.Claims.begin(), Own.Claims.end(), A.Start,
                               ByStart);
    if ((At == Own.Claims.end() || At->What.Start >= A.end()) &&
        (At == Own.Claims.begin() ||
         std::prev(At)->What.end() + Padding * std::prev(At)->What.IsPadded <=
             A.Start))
      Own.Claims.insert(At, {A, PointerState::Unknown, 0, false, true});
  }
  for (size_t I = 0; I < Own.Claims.size(); ++I)
    if (Own.Claims[I].IsGone)
      Own.GoneClaims.push_back(I);
  Own.NumGone = Own.GoneClaims.size(), Own.LaunchesSinceChange = 0;
}

/// Then a launch has no time to test them all.
bool PointerTables::hasMany(const OfContext &Own) {
  constexpr size_t Few = 16;
  return Own.Claims.size() - Own.NumGone > Few;
}

/// Code without the plugin may have freed an allocation, and made another
/// there. Among many, looking for that takes about a tenth of the host's time.
void PointerTables::retestSome(OfContext &Own, Gpu From) {
  using namespace std::chrono;
  constexpr size_t LaunchesWithGone = 64, TimePerTestTime = 10;
  if (++Own.LaunchesSinceChange > LaunchesWithGone)
    for (size_t I : std::exchange(Own.GoneClaims, {}))
      Own.Claims[I].State = PointerState::Unknown, Own.IsOutdated = true;
  for (size_t I : Own.GoneClaims)
    Own.IsOutdated |= retest(Own.Claims[I], From);

  auto Now = steady_clock::now();
  auto Deadline = Now + (Now - Own.LastTested) / TimePerTestTime;
  bool HasMany = hasMany(Own);
  // One test can take this long.
  if (HasMany && Deadline - Now < microseconds(2))
    return;
  for (size_t Left = Own.Claims.size();
       Left && (!HasMany || steady_clock::now() < Deadline); --Left)
    if (Claim &C = Own.Claims[Own.NextToTest++ % Own.Claims.size()]; !C.IsGone)
      Own.IsOutdated |= retest(C, From);
  Own.LastTested = steady_clock::now();
}

/// If there is a \p Border, the first pointer of \p R may reach from there too.
static void addRange(abi::PointerRange R, uint64_t Border,
                     std::vector<abi::PointerRange> &Ranges) {
  if (Border)
    Ranges.push_back({R.Start, R.First++, Border, R.Start - Border + R.Bytes});
  if (R.First <= R.Last)
    Ranges.push_back(R);
}

/// Regions take the place of the ranges of their blocks.
void PointerTables::addRegions(const OfContext &Own,
                               std::vector<abi::PointerRange> &Ranges) {
  auto Meets = [](const std::vector<abi::PointerRange> &Sorted, uint64_t First,
                  uint64_t Last) {
    auto It = std::partition_point(Sorted.begin(), Sorted.end(),
                                   [&](auto &R) { return R.Last < First; });
    return It != Sorted.end() && It->First <= Last;
  };
  if (Own.HasGraphs || !Own.NumRegionChanges)
    return;
  std::vector<abi::PointerRange> Parts;
  for (auto [Range, Border] : Memory.regions().pieces(
           [&](uint64_t Address) { return Meets(Ranges, Address, Address); }))
    addRange(Range, Border, Parts);
  // A freed block stays, and its regions go.
  std::vector<abi::PointerRange> Freed;
  std::copy_if(Ranges.begin(), Ranges.end(), std::back_inserter(Freed),
               [](auto &R) { return !R.Bytes; });
  auto Drop = [&](auto &From, const auto &Others) {
    From.erase(
        std::remove_if(From.begin(), From.end(),
                       [&](auto &R) { return Meets(Others, R.First, R.Last); }),
        From.end());
  };
  Drop(Parts, Freed);
  Drop(Ranges, Parts);
  std::vector<abi::PointerRange> Both;
  std::merge(Ranges.begin(), Ranges.end(), Parts.begin(), Parts.end(),
             std::back_inserter(Both),
             [](auto &Left, auto &Right) { return Left.First < Right.First; });
  Ranges = std::move(Both);
}

std::vector<abi::PointerRange> PointerTables::contentOf(const OfContext &Own) {
  std::vector<abi::PointerRange> Ranges;
  for (const Claim &C : Own.Claims) {
    if (C.State == PointerState::Unknown)
      continue;
    const Allocation &A = C.What;
    uint64_t Bytes = C.State == PointerState::Live ? A.Bytes : 0;
    uint64_t Last = A.end() - 1 + (A.IsPadded && !C.IsGone ? Padding : 0);
    addRange({A.Start, Last, A.Start, Bytes}, C.Border, Ranges);
  }
  addRegions(Own, Ranges);
  Ranges.emplace(Ranges.begin());
  abi::PointerTable Header{uint32_t(Ranges.size() - 1), hasMany(Own),
                           Own.HasLostHeap ? 0 : Own.Heap, Own.Misses,
                           Own.Hints};
  std::memcpy(Ranges.data(), &Header, sizeof Header);
  return Ranges;
}

/// It also forgets the streams that are done with \p T.
bool PointerTables::isIdle(Table &T) const {
  for (auto It = T.Users.begin(); It != T.Users.end();) {
    if (It->second.IsOpen || Cuda.cuEventQuery(It->second.Done) != CUDA_SUCCESS)
      return false;
    Cuda.cuEventDestroy(It->second.Done);
    It = T.Users.erase(It);
  }
  return true;
}

/// Memory is never given back, as freeing it would wait for the GPU.
PointerTables::Lease PointerTables::place(OfContext &Own, size_t Bytes) {
  constexpr size_t Allowance = 4 << 20, MostCopies = 12, MostLooks = 4;
  size_t Total = 0, Looks = 0;
  for (auto It = Own.Retired.begin(); It != Own.Retired.end(); ++It) {
    Total += (*It)->Capacity;
    if ((*It)->Capacity < Bytes || It->use_count() > 1 || ++Looks > MostLooks ||
        !isIdle(**It))
      continue;
    Lease Found = std::move(*It);
    Own.Retired.erase(It);
    return Found;
  }
  // The odd size keeps its end from being the start of the program's buffer.
  Table Fresh{0, (Bytes + Bytes / 2) / Granule * Granule + Granule + Padding};
  if (Total > Allowance + MostCopies * Bytes || Own.IsPinningRefused ||
      Cuda.cuMemAlloc(&Fresh.Address, Fresh.Capacity) != CUDA_SUCCESS)
    return nullptr;
  Own.IsPinningRefused =
      Cuda.cuMemHostAlloc(&Fresh.Content, Fresh.Capacity, 0) != CUDA_SUCCESS;
  return Own.IsPinningRefused ? nullptr
                              : std::make_shared<Table>(std::move(Fresh));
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
                                            bool UsesHeap) {
  RelaxedCapture Relaxed(Cuda);
  std::lock_guard Locked(Lock);
  OfContext &Own = ByContext[In.Id];
  if (UsesHeap && !Own.Heap && !Own.HasLostHeap) {
    Memory.expectUndescribedMemory();
    Own.Heap = allocateZeros(In, sizeof(abi::HeapIndex));
    HasHeap = true;
    Own.HasLostHeap = !Own.Heap, Own.IsOutdated = true;
  }
  if (Options.Summary && !Own.Misses)
    Own.Misses = allocateZeros(In, sizeof(uint64_t));
  if (uint64_t Changes = Memory.numChanges(); Changes != Own.NumChanges) {
    gather(Own, In.Device);
    Own.NumChanges = Changes, Own.IsOutdated = true;
    // A search among fewer is as quick as a hint. Any content will do.
    if (constexpr size_t Many = 8; Own.Claims.size() > Many && !Own.Hints)
      Cuda.cuMemAlloc(&Own.Hints, sizeof(abi::RangeHints) + Padding);
  }
  if (uint64_t Changes = Memory.regions().numChanges();
      std::exchange(Own.NumRegionChanges, Changes) != Changes)
    Own.IsOutdated |= !Own.HasGraphs;
  retestSome(Own, In.Device);
  if (Own.IsOutdated || !Own.Current) {
    std::vector<abi::PointerRange> Content = contentOf(Own);
    if (Own.Current)
      Own.Retired.push_back(std::move(Own.Current));
    size_t Bytes = Content.size() * sizeof Content[0];
    Own.Current = place(Own, Bytes);
    if (!Own.Current)
      return nullptr;
    std::memcpy(Own.Current->Content, Content.data(), Bytes);
    Own.Current->Bytes = Bytes;
    Own.IsOutdated = false;
  }

  Table &T = *Own.Current;
  unsigned long long StreamId = 0;
  if (Cuda.cuStreamGetId(Stream, &StreamId) != CUDA_SUCCESS)
    return nullptr;
  if (T.Users.count(StreamId))
    return Own.Current;
  if (constexpr size_t ManyStreams = 64;
      T.Users.size() > ManyStreams && Own.Current.use_count() == 1)
    isIdle(T);
  // Other streams may be reading it, but these are the same bytes.
  CUevent Done = nullptr;
  if (Cuda.cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return nullptr;
  if (Cuda.cuMemcpyHtoDAsync(T.Address, T.Content, T.Bytes, Stream) !=
          CUDA_SUCCESS ||
      Cuda.cuEventRecord(Done, Stream) != CUDA_SUCCESS) {
    Cuda.cuEventDestroy(Done);
    return nullptr;
  }
  T.Users[StreamId] = {Done};
  return Own.Current;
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
  unsigned long long StreamId = 0;
  Cuda.cuStreamGetId(Stream, &StreamId);
  std::lock_guard Locked(Lock);
  auto It = T->Users.find(StreamId);
  if (It == T->Users.end() || It->second.IsOpen)
    return;
  OfContext &Own = ByContext[In.Id];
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
  OfContext &Own = ByContext[In.Id];
  Own.IsOutdated |= !std::exchange(Own.HasGraphs, true);
}

void PointerTables::loseHeap(const Context &In) {
  Memory.expectUndescribedMemory();
  std::lock_guard Locked(Lock);
  OfContext &Own = ByContext[In.Id];
  Own.IsOutdated |= !Own.HasLostHeap;
  Own.HasLostHeap = true;
}

uint64_t PointerTables::numMisses(Context &In) {
  std::unique_lock Locked(Lock);
  CUdeviceptr Counter = ByContext[In.Id].Misses;
  Locked.unlock();
  return Counter ? In.readCounter(Counter) : 0;
}

} // namespace gpubounds
