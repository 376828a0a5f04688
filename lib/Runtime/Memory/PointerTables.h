// The tables in which kernels look up the pointers that they load. A launch
// gets one that was true when it was made, and that stays so until it ends.
// Copies in its own stream bring that table up to date. So the tables follow
// stream order, and no stream waits for another.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Memory/TableContent.h"

#include <memory>

namespace gpubounds {

class PointerTables {
public:
  struct Table {
    CUdeviceptr Address = 0;
    size_t Capacity = 0;
    /// What it holds, once the copies have been made.
    abi::PointerTable Header{};
    uint64_t Version = 0;
    /// The sources of the copies that may be still to come. It is pinned, since
    /// a copy from pageable memory may wait for its stream.
    char *Staging = nullptr;
    size_t NumStaged = 0;
    struct Copy {
      size_t To, From, Bytes;
    };
    std::vector<Copy> Copies; ///< Of the last update.
    /// Its one user may not have come to that update yet.
    bool IsPrivate = false;
    struct User {
      CUevent Done = nullptr; ///< When its last launch with this table ends.
      unsigned NumLaunches = 0;
      /// Done is recorded only once the stream goes on to another table.
      bool IsOpen = false;
    };
    std::map<uint64_t, User> Users; ///< By stream.
  };
  /// While there is a lease, the table does not change.
  using Lease = std::shared_ptr<Table>;

  PointerTables(const Driver &Cuda, const RuntimeOptions &Options,
                Allocations &Memory)
      : Cuda(Cuda), Options(Options), Memory(Memory) {}

  /// Null if there is no room for a table. \p In must be current, here and
  /// below. \p Recent is the launch's, or null.
  Lease acquire(Context &In, CUstream Stream, bool UsesHeap,
                RecentAnswers *Recent = nullptr);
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
  struct OfContext {
    TableContent Content;
    bool HasLostHeap = false;
    /// Asking again would take more device memory each time.
    bool IsPinningRefused = false;
    CUdeviceptr Heap = 0, Misses = 0, Hints = 0;
    Lease Current;
    std::vector<Lease> Retired; ///< The oldest first.
    /// By stream, the table whose user is open.
    std::map<uint64_t, Lease> Open;
  };

  OfContext &of(const Context &In);
  std::optional<uint64_t> idOf(CUstream Stream) const;
  void forgetIdleUsers(Table &T) const;
  bool renew(Table &T, const SpacedRanges &Ranges,
             const abi::PointerTable &Header, uint64_t StreamId) const;
  Lease place(OfContext &Own, const abi::PointerTable &Header,
              uint64_t StreamId) const;
  bool send(Table &T, uint64_t StreamId, CUstream Stream) const;
  void close(OfContext &Own, uint64_t StreamId, CUstream Stream) const;
  CUdeviceptr allocateZeros(Context &In, size_t Bytes) const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Allocations &Memory;
  std::atomic<bool> HasHeap{false};
  std::mutex Lock;
  std::map<uint64_t, OfContext> ByContext;
};

} // namespace gpubounds
