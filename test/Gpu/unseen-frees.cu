// Code without the plugin frees a buffer, and gets a larger one at its address.
// RUN: %plain_build -O2 -c %s -DPLAIN -o %t.plain.o
// RUN: %build -O2 %s %t.plain.o -o %t
// RUN: %t 2>&1 | count 0

#include "Inputs/Helpers.h"

int *regrow(int *Old, int Count);

#ifdef PLAIN
int *regrow(int *Old, int Count) {
  OK(cudaFree(Old));
  return zeros(Count);
}
#else
KERNEL put(int *Y, int **Slot, int I) { Y[I] = (*Slot)[I - 1] = 1; }

void use(int *Y, int **Slot, int Count) {
  OK(cudaMemcpy(Slot, &Y, sizeof Y, cudaMemcpyHostToDevice));
  put<<<1, 1>>>(Y, Slot, Count - 1);
  REQUIRE(fetch(Y + Count - 2) == 1);
}

int main() {
  int **Slot = zeros<int *>(1), *Y = zeros(4);
  use(Y, Slot, 4);
  use(regrow(Y, 100), Slot, 100);
  // This is too large for the quarantine, so its address is free at once.
  OK(cudaFree(zeros(32 << 20)));
  use(Y = zeros(4), Slot, 4);
  use(regrow(nullptr, 32 << 20), Slot, 32 << 20);
}
#endif
