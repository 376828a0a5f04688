// A buffer is too small for a kernel that is still running, and for the copy
// after it. The run ends with the kernel's fault, which came first.
// RUN: %build -O2 %s -o %t && not %t 2>&1 | FileCheck %s --implicit-check-not=gpubounds:
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel fillLate(

#include "../Inputs/Helpers.h"

KERNEL fillLate(int *Y) {
  for (int I = 0; I < 200; ++I)
    __nanosleep(1000000);
  Y[threadIdx.x] = 1;
}

int main() {
  int *Y = zeros(opaque(8)), Result[9];
  fillLate<<<1, 9>>>(Y);
  cudaMemcpy(Result, Y, sizeof Result, cudaMemcpyDeviceToHost);
}
