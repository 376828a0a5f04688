// One piece of the program's memory, and its story.
#pragma once

#include "Runtime/Report/CallSites.h"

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
};

} // namespace gpubounds
