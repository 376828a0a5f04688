// Code without the plugin frees a buffer, and gets a larger one at its address.
// RUN: %plain_build -O2 -c %s -DPLAIN -o %t.plain.o
// RUN: %build -O2 %s %t.plain.o -o %t
// RUN: %t 2>&1 | count 0
// Among many buffers, a launch has no time to notice.
// RUN: %t many 2>&1 | count 0
// RUN: not %t many overrun 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel put(
// CHECK:   wrote element 4 of the buffer that Slot leads to, which has 4

#include "../Inputs/Helpers.h"

int *regrow(int *Old, int Count);

#ifdef PLAIN
int *regrow(int *Old, int Count) {
  OK(cudaFree(Old));
  // The linker may take zeros() from the file that has the plugin.
  OK(cudaMalloc(&Old, Count * sizeof *Old));
  return Old;
}
#else
KERNEL put(int *Y, int **Slot, int I) { Y[I] = (*Slot)[I - 1] = 1; }

void use(int *Y, int **Slot, int Count) {
  OK(cudaMemcpy(Slot, &Y, sizeof Y, cudaMemcpyHostToDevice));
  put<<<1, 1>>>(Y, Slot, Count - 1);
  REQUIRE(fetch(Y + Count - 2) == 1);
}

int main(int Count, char **) {
  for (int I = 0; Count > 1 && I < 5000; ++I)
    zeros(1);
  int **Slot = zeros<int *>(1), *Y = zeros(4);
  use(Y, Slot, 4);
  if (Count > 2)
    put<<<1, 1>>>(zeros(6), Slot, 5), finish();
  use(regrow(Y, 100), Slot, 100);
  // This is too large for the quarantine, so its address is free at once.
  OK(cudaFree(zeros(32 << 20)));
  use(Y = zeros(4), Slot, 4);
  use(regrow(nullptr, 32 << 20), Slot, 32 << 20);
}
#endif
