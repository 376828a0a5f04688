// The header gives what clang lacks, and yields to the program's own definitions.
// REQUIRES: double || gpu
// RUN: %build -include %prefix/include/gpubounds/nvcc.h -O2 %s -o %t && %t
// RUN: %build -include %prefix/include/gpubounds/nvcc.h -O2 -DOWN -c %s -o %t.o

#include "../Gpu/Inputs/Helpers.h"

#include <algorithm>

#ifdef OWN
using namespace std;
inline int max(int A, int B) { return A > B ? A : B; }
__device__ void __stcs(int *To, int Value) { *To = Value; }
#endif

__host__ __device__ int clamped(int X) { return min(max(X, 0), 9); }

KERNEL copy(int *Y) { Y[1] = clamped(*Y + __nv_bswap32(20 << 24)); }

int main() {
  REQUIRE(min(3, 2L) == 2 && max(1.5f, 1) == 1.5f && min(-1, 2u) == 2);
  REQUIRE(min(NAN, 1.0f) == 1 && max(1.0f, NAN) == 1 && isfinite(1.0));
  REQUIRE(time(nullptr) > 0 && isdigit('1') && sizeof(sqrt(2.0f)) == 4);
  int *Y = zeros(2);
  copy<<<1, 1>>>(Y);
  REQUIRE(fetch(Y + 1) == 9 && clamped(-4) == 0);
}
