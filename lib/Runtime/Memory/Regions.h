// The parts into which pools have cut the driver's allocations, their blocks.
#pragma once

#include "Runtime/Driver.h"
#include "Runtime/Memory/Bounds.h"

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

  // A graph goes on using what its pool has taken back, so it is judged by the
  // regions as they were at its capture. \p Kernel only tells launches apart.
  void noteCapture(const void *Kernel, uint64_t Pointer,
                   const Allocation &Block);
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
    Life Story;
    Level Inner; ///< All live.
  };
  using Entry = Level::value_type;

  static Entry *holder(Level &In, uint64_t Address);
  static Allocation describe(const Entry &E, Allocation Block);
  static Entry *innermost(Entry *Outer, uint64_t Address);
  static Entry *liveEndingAt(Entry *E, uint64_t Address);
  uint64_t borderAt(const Entry &E, uint64_t Address);
  void retire(const Entry &E);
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
  Level Outermost;
  /// An empty region may share its start with another, which must outlive it.
  std::map<uint64_t, unsigned> NumEmpty;
  /// Those that were captured. None lies inside another, so their ends rise too.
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
