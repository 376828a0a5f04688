// Some of a pool's live regions, by hash. It answers for most arguments of
// kernels and libraries with no search, and with no need for the regions to be
// up to date.
#pragma once

#include "Support/Arithmetic.h"

#include <array>
#include <optional>

namespace gpubounds {

class LiveExtents {
public:
  struct Extent {
    uint64_t Start;
    uint64_t Bytes : 56;
    int64_t Device : 8; ///< Negative if it is not known.
  };

  void add(Extent New) { Extents[hashOf(New.Start)] = New; }
  void remove(uint64_t Start) {
    if (Extent &Own = Extents[hashOf(Start)]; Own.Start == Start)
      Own = {};
  }
  /// \p Pointer lies in the region at \p Start, and may well do so again.
  void addInner(uint64_t Pointer, uint64_t Start) {
    Starts[hashOf(Pointer)] = Start;
  }
  /// Nothing if it is not known.
  std::optional<Extent> holding(uint64_t Pointer) const {
    auto Holds = [&](const Extent &E) { return Pointer - E.Start < E.Bytes; };
    if (const Extent &Own = Extents[hashOf(Pointer)]; Holds(Own))
      return Own;
    const Extent &Around = Extents[hashOf(Starts[hashOf(Pointer)])];
    return Holds(Around) ? std::optional(Around) : std::nullopt;
  }

private:
  static constexpr unsigned Bits = 14;
  static size_t hashOf(uint64_t Address) { return bucketOf(Address, Bits); }

  std::array<Extent, 1 << Bits> Extents{};
  std::array<uint64_t, 1 << Bits> Starts{};
};

} // namespace gpubounds
