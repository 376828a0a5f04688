// The CUDA double ends all work at once. This driver has streams that fall
// behind, and whose copies read their sources only when their turn comes.
#include "Runtime/Memory/PointerTables.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;
using gpubounds::abi::PointerRange;
using gpubounds::abi::PointerTable;

namespace {

// NOLINTBEGIN(performance-no-int-to-ptr)
class Tables : public testing::Test {
protected:
  struct Stream {
    std::deque<std::function<void()>> Work;
    uint64_t NumDone = 0;

    void run(size_t Count) {
      for (; Count && !Work.empty(); --Count, ++NumDone, Work.pop_front())
        Work.front()();
    }
  };
  struct Event {
    Stream *In = nullptr;
    uint64_t At = 0;
  };
  static constexpr uint64_t Base = uint64_t(1) << 40;

  /// The driver's calls are plain functions.
  static Tables &self() { return *Current; }
  static inline Tables *Current;
  static Stream &of(CUstream S) { return *reinterpret_cast<Stream *>(S); }
  static Event &of(CUevent E) { return *reinterpret_cast<Event *>(E); }
  static char *take(size_t Bytes) {
    return self().Blocks.emplace_back(Bytes).data();
  }

  static CUresult describe(unsigned Count, CUpointer_attribute *Wanted,
                           void **Into, CUdeviceptr Address) {
    auto It = self().Live.upper_bound(Address);
    if (It == self().Live.begin() || !std::prev(It)->second.holds(Address))
      return CUDA_SUCCESS;
    const Allocation &A = std::prev(It)->second;
    for (unsigned I = 0; I < Count; ++I)
      if (auto *Word = static_cast<uint64_t *>(Into[I]);
          Wanted[I] == CU_POINTER_ATTRIBUTE_BUFFER_ID)
        *Word = A.Id;
      else if (Wanted[I] == CU_POINTER_ATTRIBUTE_RANGE_START_ADDR)
        *Word = A.Start;
      else if (Wanted[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
        *Word = A.Bytes;
    return CUDA_SUCCESS;
  }

  static Driver &fill(Driver &D) {
    auto Ignore = [](auto...) { return CUDA_SUCCESS; };
    D.cuCtxGetCurrent = Ignore, D.cuCtxGetDevice = Ignore;
    D.cuDeviceGetAttribute = Ignore, D.cuEventDestroy = Ignore;
    D.cuThreadExchangeStreamCaptureMode = Ignore;
    D.cuPointerGetAttributes = describe;
    D.cuStreamGetId = [](CUstream S, unsigned long long *Id) {
      return *Id = uintptr_t(S), CUDA_SUCCESS;
    };
    D.cuMemAlloc = [](CUdeviceptr *Address, size_t Bytes) {
      return *Address = uintptr_t(take(Bytes)), CUDA_SUCCESS;
    };
    D.cuMemHostAlloc = [](void **Address, size_t Bytes, unsigned) {
      return *Address = take(Bytes), CUDA_SUCCESS;
    };
    D.cuMemcpyHtoDAsync = [](CUdeviceptr To, const void *From, size_t Bytes,
                             CUstream S) {
      of(S).Work.emplace_back(
          [=] { std::memcpy(reinterpret_cast<void *>(To), From, Bytes); });
      return self().NumCopied += Bytes, CUDA_SUCCESS;
    };
    D.cuEventCreate = [](CUevent *E, unsigned) {
      *E = reinterpret_cast<CUevent>(&self().Events.emplace_back());
      return CUDA_SUCCESS;
    };
    D.cuEventRecord = [](CUevent E, CUstream S) {
      return of(E) = {&of(S), of(S).NumDone + of(S).Work.size()}, CUDA_SUCCESS;
    };
    D.cuEventQuery = [](CUevent E) {
      return of(E).In->NumDone < of(E).At ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
    };
    return D;
  }

  Tables() {
    Current = this;
    // Then no freed buffer is remembered.
    Memory.expectUndescribedMemory();
  }

  /// Frees what lies in the granule \p Place, or else allocates it.
  void toggle(uint64_t Place) {
    Allocation A;
    A.Start = Base + Place * Granule, A.Id = ++NumIds;
    A.Bytes = Random() % 2 ? Granule : 64 + Random() % 64;
    auto [It, IsNew] = Live.emplace(A.Start, A);
    if (IsNew)
      return Memory.add(A, {}, In.Id);
    Memory.markFreed(It->second, "cudaFree", {});
    Memory.remove(It->second);
    Memory.regions().remove(A.Start + 16, {}), WithRegion.erase(A.Start);
    Live.erase(It);
  }

  void toggleRegion(uint64_t Place) {
    uint64_t Start = Base + Place * Granule;
    if (WithRegion.erase(Start))
      Memory.regions().remove(Start + 16, {});
    else if (Live.count(Start) && WithRegion.insert(Start).second)
      Memory.regions().add(Start + 16, 8, "", {}, {/*IsPartial=*/true});
  }

  /// The four words of each range that a table should have now.
  std::vector<uint64_t> expected() {
    std::vector<uint64_t> Words;
    const Allocation *Before = nullptr;
    for (auto &[Start, A] : Live) {
      uint64_t First = Start;
      if (Before && Before->end() == Start)
        Words.insert(Words.end(),
                     {Start, First++, Before->Start, Before->Bytes + A.Bytes});
      if (WithRegion.count(Start))
        Words.insert(Words.end(), {Start + 16, Start + 23, Start + 16, 8});
      else
        Words.insert(Words.end(), {First, A.end() - 1, Start, A.Bytes});
      Before = &A;
    }
    return Words;
  }

  static std::vector<uint64_t> read(CUdeviceptr Table) {
    auto *Header = reinterpret_cast<PointerTable *>(Table);
    auto *R = reinterpret_cast<PointerRange *>(Header + 1);
    std::vector<uint64_t> Words;
    for (uint32_t I = 0; I < Header->NumRanges; ++I, ++R)
      if (!I || std::memcmp(R, R - 1, sizeof *R) != 0)
        Words.insert(Words.end(), {R->First, R->Last, R->Start, R->Bytes});
    return Words;
  }

  /// The kernel tests its table when it starts, and again when it ends.
  PointerTables::Lease launch(Stream &S) {
    auto *Handle = reinterpret_cast<CUstream>(&S);
    PointerTables::Lease T = Under.acquire(In, Handle, /*UsesHeap=*/false);
    EXPECT_TRUE(T);
    if (!T)
      return T;
    S.Work.insert(S.Work.end(), 2, [this, At = T->Address, Then = expected()] {
      NumWrong += read(At) != Then;
    });
    Under.submitted(In, T, Handle);
    return T;
  }

  std::mt19937 Random{1};
  std::map<uint64_t, Allocation> Live;
  std::set<uint64_t> WithRegion;
  std::deque<std::vector<char>> Blocks;
  std::deque<Event> Events;
  size_t NumIds = 0, NumCopied = 0, NumWrong = 0;

  Driver Cuda;
  Context In{fill(Cuda), 1, nullptr};
  RuntimeOptions Options;
  Allocations Memory{Cuda};
  PointerTables Under{Cuda, Options, Memory};
};
// NOLINTEND(performance-no-int-to-ptr)

TEST_F(Tables, EachKernelSeesTheMemoryOfItsLaunch) {
  Stream Streams[3];
  for (uint64_t Places : {20, 400})
    for (size_t NumStreams : {1, 3, 2})
      for (int Step = 0; Step < 2000; ++Step) {
        Stream &S = Streams[Random() % NumStreams];
        if (unsigned Choice = Random() % 16; Choice < 4)
          toggle(Random() % Places);
        else if (Choice == 4)
          toggleRegion(Random() % Places);
        else if (Choice < 8)
          S.run(Random() % 16);
        else if (Choice < 12)
          launch(S);
        else if (Random() % 64 == 0)
          for (int Burst = 0; Burst < 12; ++Burst)
            launch(S);
      }
  for (Stream &S : Streams)
    S.run(SIZE_MAX);
  EXPECT_EQ(NumWrong, 0U);
}

TEST_F(Tables, AGraphsTableDoesNotChange) {
  Stream S;
  toggle(0);
  PointerTables::Lease Held = launch(S);
  std::vector<uint64_t> Then = expected();
  for (uint64_t Place = 1; Place < 10; ++Place)
    toggle(Place), launch(S), S.run(SIZE_MAX);
  EXPECT_EQ(read(Held->Address), Then);
}

TEST_F(Tables, AStreamThatIsFarBehindIsSentOnlyTheChanges) {
  constexpr uint64_t Many = 4000, Rounds = 200;
  Stream S;
  for (uint64_t Place = 0; Place < Many; ++Place)
    toggle(2 * Place);
  launch(S);
  size_t Whole = NumCopied, NumBlocks = Blocks.size();
  for (uint64_t Round = 0; Round < Rounds; ++Round)
    toggle(Random() % (2 * Many)), launch(S);
  EXPECT_LT(NumCopied, 2 * Whole);
  EXPECT_EQ(Blocks.size(), NumBlocks);
  S.run(SIZE_MAX);
  EXPECT_EQ(NumWrong, 0U);
}

} // namespace
