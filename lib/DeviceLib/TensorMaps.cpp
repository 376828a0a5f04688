// Runs on the GPU, and tells the checks what a copy through a tensor map
// touches. A thread that makes no copy may have no map.
#include "Format/TensorMap.h"

using namespace gpubounds::abi;

using Pair = U64 __attribute__((vector_size(16)));
using InGlobalMemory = __attribute__((address_space(1))) char *;

extern "C" {

InGlobalMemory __gpubounds_map_address(const TensorMap *Map, bool IsUsed) {
  return reinterpret_cast<InGlobalMemory>(IsUsed ? Map->Address : 0);
}

U64 __gpubounds_map_moved(const TensorMap *Map, bool IsUsed) {
  return IsUsed ? Map->boxBytes() : 0;
}

U64 __gpubounds_map_shared(const TensorMap *Map, bool IsUsed) {
  return IsUsed ? Map->sharedBytes() : 0;
}

U64 __gpubounds_map_read(const TensorMap *Map, bool IsUsed) {
  return IsUsed ? Map->span(false) : 0;
}

U64 __gpubounds_map_written(const TensorMap *Map, bool IsUsed) {
  return IsUsed ? Map->span(true) : 0;
}

/// An offset and a length.
Pair __gpubounds_map_reach(const TensorMap *Map, bool IsUsed, bool IsWritten,
                           int A, int B, int C, int D, int E) {
  TensorMap::Reach Own =
      IsUsed ? Map->reach({A, B, C, D, E}, IsWritten) : TensorMap::Reach();
  return Pair{Own.First, Own.End - Own.First};
}

} // extern "C"
