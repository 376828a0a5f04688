// CUB's caching allocator rounds sizes up and keeps what is freed. It needs no call by hand.
// RUN: %build -isystem %toolkit/include/cccl -O1 %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:

#include "../Inputs/Helpers.h"

#include <cub/util_allocator.cuh>

KERNEL right(int *Y, int I) { Y[I] = 1; }

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel past(
// CHECK:        wrote element 200 of Y, which has 200
// CHECK-NEXT:   'block of CachingDeviceAllocator', 800 bytes {{.*}}cub-allocator.cu:[[@LINE+9]]
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel late(
// CHECK:      reached the end
KERNEL past(int *Y) { Y[200] = 1; }
KERNEL late(int *Y) { *Y = 1; }

int main() {
  cub::CachingDeviceAllocator Pool;
  int *Y, *Again;
  OK(Pool.DeviceAllocate((void **)&Y, 200 * sizeof(int)));
  right<<<1, 1>>>(Y, 199);
  past<<<1, 1>>>(Y);
  finish();
  OK(Pool.DeviceFree(Y));
  late<<<1, 1>>>(Y);
  finish();
  OK(Pool.DeviceAllocate((void **)&Again, 1000 * sizeof(int)));
  REQUIRE(Again == Y);
  right<<<1, 1>>>(Again, 999);
  finish();
  fputs("reached the end\n", stderr);
}
