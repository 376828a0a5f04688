#pragma once

#include "Support/Arithmetic.h"

#include <array>

namespace gpubounds {

/// Remembers about the last two thousand keys. It is wrong now and then, in
/// either way.
class RecentKeys {
public:
  /// Whether \p Key was there already.
  bool add(uint64_t Key) {
    uint64_t Spread = bucketOf(Key, SlotBits + TagBits);
    auto &[Newer, Older] = Slots[Spread >> TagBits];
    auto Tag = uint16_t(Spread);
    if (Newer == Tag || Older == Tag)
      return true;
    Older = Newer, Newer = Tag;
    return false;
  }

private:
  static constexpr unsigned SlotBits = 11, TagBits = 16;
  std::array<std::array<uint16_t, 2>, 1 << SlotBits> Slots{};
};

} // namespace gpubounds
