// A load that nvcc has widened past its array is no fault, and keeps its values.
// REQUIRES: hopper && nvcc
// RUN: %toolkit/bin/nvcc -arch=sm_90 -lineinfo %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=budget=0:trace=1 %gpubounds run -- %t 2>&1 | grep 'trace: [fr].* reverse'

#include "../Inputs/Helpers.h"

KERNEL reverse(int *Y) {
  extern __shared__ __align__(16) int Seven[];
  Seven[threadIdx.x] = int(threadIdx.x) + 1;
  __syncthreads();
  for (int I = 0; I < 7; ++I)
    Y[6 - I] = Seven[I];
}

int main() {
  int *Y = zeros(7);
  reverse<<<1, 7, 7 * sizeof(int)>>>(Y);
  for (int I = 0; I < 7; ++I)
    REQUIRE(fetch(Y + I) == 7 - I);
}
