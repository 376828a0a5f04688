#pragma once

#include <cstdint>
#include <string_view>

namespace gpubounds {

/// FNV-1a. std::hash may change between the compiler's build and the runtime's.
constexpr uint64_t hash(std::string_view Bytes) {
  uint64_t Hash = 0xcbf29ce484222325;
  for (unsigned char Byte : Bytes)
    Hash = (Hash ^ Byte) * 0x100000001b3;
  return Hash;
}

} // namespace gpubounds
