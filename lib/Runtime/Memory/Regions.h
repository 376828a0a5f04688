// The parts into which pools have cut the driver's allocations, their blocks.
#pragma once

#include "Runtime/Driver.h"
#include "Runtime/Memory/Bounds.h"
#include "Runtime/Memory/LiveExtents.h"
#include "Support/Expr.h"

#include <atomic>
#include <functional>
#include <optional>

namespace gpubounds {

class Regions {
public:
  Regions(const Driver &Cuda, MemoryClock &Clock) : Cuda(Cuda), Clock(Clock) {}

  struct Traits {
    /// The pool may have other parts that it does not declare. Then its gaps,
    /// and the regions that it takes back, are open to kernels.
    bool IsPartial = false;
    /// It is given out during a capture. A replay brings such a region back to
    /// life, and its pool hears nothing of that.
    bool IsCaptured = false;
  };
  void add(uint64_t Start, uint64_t Bytes, const char *Name, const Place &Where,
           Traits Are);
  void remove(uint64_t Start, const Place &Where);
  /// For a pool that is very busy, and whose regions do not nest. Its changes
  /// wait in a backlog until someone asks. No bytes means a removal. \p Name
  /// must be a literal.
  void changeLater(uint64_t Start, uint64_t Bytes, const char *Name,
                   const Place &Where, bool IsCaptured, int8_t Device);
  /// A block is about to be freed, and the backlog needs its id.
  void beforeFree() { auto Locked = catchUp(); }
  /// 0 if there has never been a region.
  uint64_t numChanges() const {
    return Changes.load(std::memory_order_acquire);
  }

  /// If \p AfterReplays, all that captures have put at the pointer is live.
  RegionsAround around(uint64_t Pointer, const Allocation &Block,
                       bool AfterReplays);
  /// Whether the live region at \p Pointer reaches from \p Low to \p High. It
  /// does not ask the driver whether that region's block is still there.
  bool covers(uint64_t Pointer, Wide Low, Wide High);
  /// Gives each of those \p Passed the bounds of the busy pool's live region
  /// that holds its pointer. False if one has none on \p Device.
  bool boundByBusyPool(std::vector<Buffer> &Buffers,
                       const std::vector<uint32_t> &Passed, int Device);
  bool hasBusyPool() const {
    return HasBusyPool.load(std::memory_order_relaxed);
  }

  // A graph goes on using what its pool has taken back, so it is judged by the
  // regions as they were at its capture. \p Kernel only tells launches apart.
  void noteCapture(const void *Kernel, uint64_t Pointer,
                   const Allocation &Block);
  /// Any kernel is being captured with \p Pointer. PyTorch's graphs keep
  /// their inputs in memory that the pool has as free.
  void noteReplayed(uint64_t Pointer);
  std::optional<RegionReach> captured(const void *Kernel, uint64_t Pointer,
                                      const Allocation &Block);

  /// A stretch of a region that no region inside it covers.
  struct Piece {
    abi::PointerRange Range;
    uint64_t Border; ///< The start of a live region that ends at this, or 0.
  };
  /// For a table of pointers, in rising order, and empty if there are too many.
  /// Freed ones are left out, unless someone watches that their block stays.
  std::vector<Piece>
  pieces(const std::function<bool(uint64_t Address)> &IsWatched);
  /// The region behind a range of that table.
  std::optional<Allocation> behindRange(uint64_t Start, uint64_t Bytes);

  Life lifeOf(const Allocation &Region);
  /// It does not ask the driver.
  void recall(Recollection &Into);
  bool isReplayed(uint64_t Address);

private:
  struct Region;
  using Level = std::map<uint64_t, Region>;
  struct Region {
    uint64_t End = 0, BlockId = 0, Serial = 0;
    bool IsFreed = false, IsPartial = false;
    int8_t Device = -1; ///< Only the busy pool tells it.
    bool isBusy() const { return Device >= 0; }
    Life Story;
    Level Inner; ///< All live.
  };
  using Entry = Level::value_type;

  static Entry *holder(Level &In, uint64_t Address);
  static Allocation describe(const Entry &E, Allocation Block);
  static Entry *innermost(Entry *Outer, uint64_t Address);
  static Entry *liveEndingAt(Entry *E, uint64_t Address);
  uint64_t borderAt(const Entry &E, uint64_t Address);
  struct Change {
    uint64_t Start, Bytes, Moment;
    const char *Name;
    uint32_t StackNumber, ScriptLine;
    bool IsCaptured;
    int8_t Device;
  };

  /// Takes the lock, and applies the backlog.
  [[nodiscard]] std::unique_lock<std::mutex> catchUp();
  void applyBacklog();
  std::optional<LiveExtents::Extent> liveAt(uint64_t Pointer);
  Region &insert(uint64_t Start, uint64_t Bytes, uint64_t BlockId,
                 const char *Name, const Place &Where, Traits Are,
                 uint64_t Moment);
  bool erase(uint64_t Start, const Place &Where, uint64_t Moment);
  void noteChange() {
    Changes.store(numChanges() + 1, std::memory_order_release);
  }
  void retire(const Entry &E, uint64_t Moment);
  void addReplayed(const Entry &E);
  void applyReplays(uint64_t Pointer, const Allocation &Block,
                    RegionsAround &Near);
  bool meetsReplayed(uint64_t Start, uint64_t End) const;
  Entry *currentAt(uint64_t Address, const Allocation &Block);
  void flatten(Entry &E, std::vector<Piece> &Pieces);

  const Driver &Cuda;
  MemoryClock &Clock;
  std::mutex Lock;
  std::atomic<uint64_t> Changes{0};
  std::atomic<bool> HasBusyPool{false};
  Level Outermost;
  std::vector<Change> Backlog;
  uint64_t NumSerials = 0;
  LiveExtents Shortcuts; ///< Of the busy pool, with no region inside.
  /// An empty region may share its start with another, which must outlive it.
  std::map<uint64_t, unsigned> NumEmpty;
  /// Those that were captured. None lies inside another, so their ends rise
  /// too.
  Level Replayed;
  struct Past {
    uint64_t Start, End, Serial;
    Life Story;
  };
  std::vector<Past> Retired; ///< A ring.
  size_t NumRetired = 0;
  std::map<std::pair<const void *, uint64_t>, RegionReach> Captured;
};

} // namespace gpubounds
