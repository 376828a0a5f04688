// What the code that is linked into users' kernels shares.
#pragma once

#include "Contract/DeviceAbi.h"

template <class T> static auto *inGlobalMemory(gpubounds::abi::U64 Address) {
  return reinterpret_cast<__attribute__((address_space(1))) T *>(Address);
}

/// The range in a PointerTable that has \p Pointer, or null.
inline auto *findRange(gpubounds::abi::U64 Table, gpubounds::abi::U64 Pointer) {
  using namespace gpubounds::abi;
  U32 Left = Table ? inGlobalMemory<PointerTable>(Table)->NumRanges : 0;
  auto *Range = inGlobalMemory<PointerRange>(Table + sizeof(PointerTable));
  while (Left > 1) {
    U32 Half = Left / 2;
    Range += Range[Half].First <= Pointer ? Half : 0;
    Left -= Half;
  }
  return Left && Range->First <= Pointer && Pointer <= Range->Last ? Range
                                                                   : nullptr;
}
