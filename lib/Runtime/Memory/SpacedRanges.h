// Sorted ranges in an array with room between them, so that a change moves few.
// A spare slot repeats the range before it, and so kernels search the array as
// they would a full one.
#pragma once

#include "Format/DeviceAbi.h"

#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

namespace gpubounds {

class SpacedRanges {
public:
  using List = std::vector<abi::PointerRange>;
  /// Of slots.
  struct Span {
    size_t Begin, End;
  };
  /// The slots come in groups, each of which starts with at least one range.
  /// Only an array of one group may be shorter, and it has no spare slots.
  static constexpr size_t GroupSlots = 16;

  /// Puts \p New in place of the ranges that start from \p First to \p Last.
  void replace(uint64_t First, uint64_t Last, const List &New);
  const List &slots() const { return Slots; }

  /// Rises with each change. It is never 0.
  uint64_t version() const { return NumForgotten + Written.size(); }
  /// Adds to \p Spans what may differ from the version \p Then, in no order.
  void changesSince(uint64_t Then, std::vector<Span> &Spans) const;

private:
  void collect(size_t Begin, size_t End, List &Into) const;
  void spread(const abi::PointerRange *From, size_t Count, size_t Group,
              size_t NumGroups);
  void rebuild(const List &All);

  List Slots;
  std::vector<uint8_t> Counts; ///< Of the ranges in each group.
  std::deque<Span> Written;    ///< By the latest changes.
  uint64_t NumForgotten = 1;
};

} // namespace gpubounds
