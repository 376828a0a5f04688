// Keeps a pointer to an allocation's end from also being the next one's start.
#pragma once

#include "Runtime/Driver.h"
#include "Runtime/Memory/Allocation.h"

#include <memory>

namespace gpubounds {

/// The driver packs granules into pages.
constexpr uint64_t Page = 2 << 20;

enum class Border : uint8_t {
  None,
  Padded,
  Guarded, ///< The addresses after it are reserved, which takes no memory.
};

/// For \p Bytes that would be padded by \p Extra, beside \p NumLive others.
Border borderFor(uint64_t Bytes, uint64_t Extra, MemoryKind Kind,
                 size_t NumLive);

/// Reserves a page of addresses at \p End for as long as the result lives,
/// unless they are taken.
std::shared_ptr<void> guardAt(uint64_t End, const Driver &Cuda);

} // namespace gpubounds
