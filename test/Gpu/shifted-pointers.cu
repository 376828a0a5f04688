// The host passes p - offset, and the kernel adds the offset back.
// RUN: %build -O2 %s -o %t
// RUN: %t intoFreed 2>&1 | count 0
// RUN: %t intoHost 2>&1 | count 0
// RUN: not %t notBack 2>&1 | FileCheck %s
// RUN: not %t pastTheEnd 2>&1 | FileCheck %s
// CHECK: gpubounds: use-after-free write of 4 bytes in kernel put(

#include "Inputs/Helpers.h"

#include <cstdint>

KERNEL put(int *Y, long Offset) { Y[Offset + threadIdx.x] = 1; }

void putThrough(int *Shifted, int *Y) {
  put<<<1, 4>>>(Shifted, (intptr_t(Y) - intptr_t(Shifted)) / 4);
  REQUIRE(fetch(Y + 3) == 1);
}

/// Gives the lower of two buffers, freed.
int *freedBefore(int *&Y) {
  int *Gone = zeros(1000);
  Y = zeros(1000);
  if (Y < Gone)
    std::swap(Y, Gone);
  OK(cudaFree(Gone));
  return Gone;
}

void intoFreed() {
  int *Y, *Gone = freedBefore(Y);
  putThrough(Gone + 10, Y);
}

void notBack() {
  int *Y, *Gone = freedBefore(Y);
  put<<<1, 4>>>(Gone + 10, opaque(0));
}

/// The last thread is one element past the buffer that the pointer may reach.
void pastTheEnd() {
  int *Y, *Gone = freedBefore(Y);
  put<<<1, 4>>>(Gone + 10, (intptr_t(Y + 997) - intptr_t(Gone + 10)) / 4);
}

void intoHost() {
  // The program's own data lies below every mapping.
  static int OnHost;
  putThrough(&OnHost, zeros(4));
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(intoFreed), SCENARIO(intoHost), SCENARIO(notBack), SCENARIO(pastTheEnd)});
}
