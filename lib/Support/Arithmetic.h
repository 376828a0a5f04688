// For the runtime, which has no LLVM.
#pragma once

#include <cstdint>

namespace gpubounds {

constexpr uint64_t roundUp(uint64_t Count, uint64_t Unit) {
  return (Count + Unit - 1) / Unit * Unit;
}

/// The place of \p Key in a table of 2^Bits. Aligned addresses spread well.
constexpr uint64_t bucketOf(uint64_t Key, unsigned Bits) {
  return Key * 0x9e3779b97f4a7c15 >> (64 - Bits);
}

} // namespace gpubounds
