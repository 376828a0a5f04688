// One piece of the program's memory, and its story.
#pragma once

#include "Runtime/Report/CallSites.h"

#include <optional>

namespace gpubounds {

/// The driver packs allocations in units of this size.
constexpr uint64_t Granule = 512;
constexpr uint64_t Padding = 256;

struct Allocation {
  uint64_t Start = 0, Bytes = 0;
  uint64_t Id = 0; ///< The driver's, which is never used again.
  /// Not 0 for a pool's region, whose Id is that of the pool's block.
  uint64_t Region = 0;
  int16_t Device = 0;
  bool IsSeen : 1; ///< It was seen being made.
  bool IsPadded : 1;
  bool IsFreed : 1;
  bool IsScarce : 1; ///< Its pool may have a limit on its size.
  MemoryKind Kind = MemoryKind::Device;

  Allocation()
      : IsSeen(false), IsPadded(false), IsFreed(false), IsScarce(false) {}
  uint64_t end() const { return Start + Bytes; }
  bool holds(uint64_t Address) const { return Address - Start < Bytes; }
};

struct Life {
  Place Allocated, Freed;
  std::string FreedBy;
  uint64_t ContextId = 0;
  std::string Name; ///< Of a region.
  /// The moments of its start and its end.
  uint64_t Since = 0, Until = UINT64_MAX;
  bool WasReset = false; ///< It ended with its context.
};

/// Orders what happens to memory, so that a report can tell how things stood at
/// a launch.
class MemoryClock {
public:
  uint64_t now() const { return Moment.load(std::memory_order_relaxed); }
  uint64_t tick() { return Moment.fetch_add(1, std::memory_order_relaxed) + 1; }

private:
  std::atomic<uint64_t> Moment{0};
};

/// Of the pieces that it is shown, it keeps the one that tells most about an
/// address at some moment.
struct Recollection {
  uint64_t Address, Moment;
  std::optional<Allocation> What;
  Life Story;

  /// One that was live comes before one that was freed, and then the latest.
  void consider(Allocation A, const Life &Of) {
    A.IsFreed = Of.Until <= Moment;
    if (A.holds(Address) && Of.Since <= Moment &&
        (!What || std::pair(!A.IsFreed, Of.Since) >
                      std::pair(!What->IsFreed, Story.Since)))
      What = A, Story = Of;
  }
};

} // namespace gpubounds
