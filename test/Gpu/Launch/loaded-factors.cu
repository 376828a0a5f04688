// A contract does not ask for room for any loaded number times a size, which only a size of 0 would meet.
// RUN: %build -O2 %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=trace=1:solver=0 %t 2>&1 | FileCheck %s

#include "../Inputs/Helpers.h"

// CHECK: gpubounds-trace: residual groups(
KERNEL groups(const int *Expert, int Columns, const int *Scales, int *Y) {
  Y[threadIdx.x] = Scales[long(*Expert) * (Columns / 128) + threadIdx.x];
}

// CHECK: gpubounds-trace: residual masks(
KERNEL masks(const int *State, int Bits, const int *Masks, int *Y) {
  Y[threadIdx.x] = (Masks + *State * ((Bits + 31) / 32))[threadIdx.x];
}

int main() {
  groups<<<1, 4>>>(slotWith(1), 512, zeros(8), zeros(4));
  masks<<<1, 4>>>(slotWith(1), 128, zeros(8), zeros(4));
  OK(cudaDeviceSynchronize());
}
