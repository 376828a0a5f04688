// What the code that is linked into users' kernels shares.
#pragma once

#include "Format/DeviceAbi.h"

template <class T> static auto *inGlobalMemory(gpubounds::abi::U64 Address) {
  return reinterpret_cast<__attribute__((address_space(1))) T *>(Address);
}

// ptxas has a function yield if it has an atomic or a volatile read. That lets
// the caller's waiting threads run on, and overwrite uniform registers that
// ptxas 13.0 still uses for the others. So those stay in functions of their
// own, which a right kernel does not call.

/// Reads what another multiprocessor may have written, and does not yield.
inline gpubounds::abi::U64
readFresh(const volatile
          __attribute__((address_space(1))) gpubounds::abi::U64 *Word) {
  gpubounds::abi::U64 Value;
  asm volatile("ld.global.L1::no_allocate.u64 %0, [%1];"
               : "=l"(Value)
               : "l"(Word));
  return Value;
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
