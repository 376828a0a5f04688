// The tables in which kernels look up the pointers that they load. A table
// never changes. A launch gets the one that was true when it was made, and a
// copy in its own stream puts that on the GPU. So the tables follow stream
// order, and no stream waits for another.
#pragma once

#include "Runtime/Launch/Contexts.h"

#include <chrono>
#include <memory>

namespace gpubounds {

class PointerTables {
public:
  struct Table {
    CUdeviceptr Address = 0;
    size_t Capacity = 0;
    /// Pinned, since a copy from pageable memory may wait for its stream.
    void *Content = nullptr;
    size_t Bytes = 0;
    struct User {
      CUevent Done = nullptr; ///< When its last launch with this table ends.
      unsigned NumLaunches = 0;
      /// Done is recorded only once the stream goes on to another table.
      bool IsOpen = false;
    };
    std::map<uint64_t, User> Users; ///< By stream.
  };
  /// While there is a lease, the table's memory is not used for another.
  using Lease = std::shared_ptr<Table>;

  PointerTables(const Driver &Cuda, const RuntimeOptions &Options,
                Allocations &Memory)
      : Cuda(Cuda), Options(Options), Memory(Memory) {}

  /// Null if there is no room for a table. \p In must be current, here and
  /// below.
  Lease acquire(Context &In, CUstream Stream, bool UsesHeap);
  /// From now on the tables hold no regions, which a graph may outlive.
  void expectGraphs(const Context &In);
  /// The work that uses the table is now in \p Stream.
  void submitted(const Context &In, const Lease &T, CUstream Stream);
  /// A kernel uses the device heap without keeping account of it.
  void loseHeap(const Context &In);
  /// A kernel of which nothing is known may free blocks that are on account.
  void doubtHeap(const Context &In) {
    if (HasHeap.load(std::memory_order_relaxed))
      loseHeap(In);
  }
  /// How many lookups found nothing, if the options ask for that.
  uint64_t numMisses(Context &In);

private:
  /// What a table says about one allocation.
  struct Claim {
    Allocation What;
    PointerState State = PointerState::Unknown;
    uint64_t Border =
        0; ///< The start of a live allocation that ends at this one.
    bool IsShielded = false, IsGone = false;
  };
  struct OfContext {
    std::vector<Claim> Claims;
    std::vector<size_t> GoneClaims;
    size_t NumGone = 0, NextToTest = 0;
    unsigned LaunchesSinceChange = 0;
    std::chrono::steady_clock::time_point LastTested;
    uint64_t NumChanges = 0, NumRegionChanges = 0;
    bool IsOutdated = true, HasLostHeap = false, HasGraphs = false;
    /// Asking again would take more device memory each time.
    bool IsPinningRefused = false;
    CUdeviceptr Heap = 0, Misses = 0, Hints = 0;
    Lease Current;
    std::vector<Lease> Retired;
    /// By stream, the table whose user is open.
    std::map<uint64_t, Lease> Open;
  };

  bool retest(Claim &C, Gpu From);
  void gather(OfContext &Own, Gpu From);
  void retestSome(OfContext &Own, Gpu From);
  void addRegions(const OfContext &Own, std::vector<abi::PointerRange> &Ranges);
  std::vector<abi::PointerRange> contentOf(const OfContext &Own);
  bool isIdle(Table &T) const;
  void close(OfContext &Own, uint64_t StreamId, CUstream Stream) const;
  Lease place(OfContext &Own, size_t Bytes);
  static bool hasMany(const OfContext &Own);
  CUdeviceptr allocateZeros(Context &In, size_t Bytes) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Allocations &Memory;
  std::atomic<bool> HasHeap{false};
  std::mutex Lock;
  std::map<uint64_t, OfContext> ByContext;
};

} // namespace gpubounds
