// What the code that is linked into users' kernels shares.
#pragma once

#include "Contract/DeviceAbi.h"

template <class T> static auto *inGlobalMemory(gpubounds::abi::U64 Address) {
  return reinterpret_cast<__attribute__((address_space(1))) T *>(Address);
}
