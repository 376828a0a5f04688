// A large residual variant may take more registers than a large block leaves.
// The full one then stands in.
// RUN: %build -O2 %s -o %t
// RUN: env CUDA_DOUBLE_HUNGRY=residual GPUBOUNDS_OPTIONS=trace=1:solver=0 not %t 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK%if double %{,DOUBLE%} \
// RUN:       --implicit-check-not=unchecked --implicit-check-not=failed:

// CHECK:          gpubounds-trace: residual
// DOUBLE-COUNT-3: gpubounds-trace: full
// CHECK:          gpubounds: out-of-bounds read of 4 bytes in kernel sum(
// CHECK:            thread (1023,0,0) of block (0,0,0) read element 40 of X

#include "../Inputs/Helpers.h"

KERNEL sum(const int *Index, const int *X, int *Y) {
  int Sum = 0;
#pragma unroll
  for (int I = 0; I < 40; ++I) {
    Sum += X[Index[threadIdx.x] + I];
    __syncthreads();
  }
  Y[threadIdx.x] = Sum;
}

int main() {
  int *Index = zeros(1024), *X = holding(std::vector(40, 1)), *Y = zeros(1024);
  sum<<<1, 64>>>(Index, X, Y);
  sum<<<1, 1024>>>(Index, X, Y);
  sum<<<1, 1024>>>(Index, X, Y);
  REQUIRE(fetch(Y + 1023) == 40);
  OK(cudaMemset(Index + 1023, 1, 1));
  sum<<<1, 1024>>>(Index, X, Y);
  finish();
}
