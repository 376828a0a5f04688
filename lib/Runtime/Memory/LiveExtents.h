// Some of a pool's live regions, by hash. It answers for most operands of a
// library with no search, and with no need for the regions to be up to date.
#pragma once

#include "Support/Arithmetic.h"
#include "Support/Expr.h"

#include <array>

namespace gpubounds {

class LiveExtents {
public:
  void add(uint64_t Start, uint64_t End) { Ends[hashOf(Start)] = {Start, End}; }
  void remove(uint64_t Start) {
    if (Pair &Own = Ends[hashOf(Start)]; Own.Key == Start)
      Own = {};
  }
  /// \p Pointer lies in the region at \p Start, and may well do so again.
  void addInner(uint64_t Pointer, uint64_t Start) {
    Starts[hashOf(Pointer)] = {Pointer, Start};
  }
  /// False too if it is not known.
  bool covers(uint64_t Pointer, Wide Low, Wide High) const {
    auto Fits = [&](uint64_t Start) {
      const Pair &Own = Ends[hashOf(Start)];
      return Own.Key == Start && Start <= Low && High <= Own.Value;
    };
    return Fits(Pointer) || Fits(Starts[hashOf(Pointer)].Value);
  }

private:
  struct Pair {
    uint64_t Key = 0, Value = 0;
  };
  static constexpr unsigned Bits = 12;
  static size_t hashOf(uint64_t Address) { return bucketOf(Address, Bits); }

  std::array<Pair, 1 << Bits> Ends, Starts;
};

} // namespace gpubounds
