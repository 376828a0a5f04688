// Among many buffers, code without the plugin makes one that ends where a known one starts.
// A loaded pointer to its end is no fault. The GPU's allocator may not place it so.
// REQUIRES: double
// RUN: %plain_build -O2 -c %s -DPLAIN -o %t.plain.o
// RUN: %build -O2 %s %t.plain.o -o %t
// RUN: %t 2>&1 | count 0
// RUN: not %t beyond 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel put(

#include "../Inputs/Helpers.h"

int *replace(int *Old, int Count);

#ifdef PLAIN
int *replace(int *Old, int Count) {
  OK(cudaFree(Old));
  OK(cudaMalloc(&Old, Count * sizeof *Old));
  return Old;
}
#else
KERNEL put(int **Slot, int I) { (*Slot)[I] = 1; }

int main(int Count, char **) {
  for (int I = 0; I < 20000; ++I)
    zeros(1);
  int *Before = replace(nullptr, 100), *Known = zeros(4), **Slot = slotWith(Known);
  put<<<1, 1>>>(Slot, 0);
  REQUIRE(replace(Before, 128) + 128 == Known);
  for (int I : {-1, Count > 1 ? -129 : -128}) {
    put<<<1, 1>>>(Slot, I);
    REQUIRE(fetch(Known + I) == 1);
  }
}
#endif
