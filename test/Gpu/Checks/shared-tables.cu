// A variant's tables of __shared__ addresses lead to its own arrays.
// RUN: %build -O0 %s -o %t && env GPUBOUNDS_OPTIONS=trace=1 %t 2>&1 | FileCheck %s
// RUN: %build -O2 %s -o %t && env GPUBOUNDS_OPTIONS=trace=1 %t 2>&1 | FileCheck %s
// CHECK-COUNT-3: gpubounds-trace: residual
// CHECK-NOT: gpubounds

#include "../Inputs/Helpers.h"

template <int Steps> KERNEL smooth(int *Y, const int *Next) {
  __shared__ int Even[32], Odd[32];
  int *Buffers[2] = {Even, Odd};
  Even[threadIdx.x] = Y[threadIdx.x];
  __syncthreads();
#pragma unroll
  for (int S = 0; S < Steps; ++S) {
    Buffers[1 - S % 2][threadIdx.x] = Buffers[S % 2][Next[threadIdx.x]] + 1;
    __syncthreads();
  }
  Y[threadIdx.x] = Even[threadIdx.x];
}

KERNEL nested(int *Y, const int *Next) {
  __shared__ int Tile[64];
  struct {
    char Bias;
    int *Halves[2];
  } View = {3, {Tile, Tile + 32}};
  Tile[32 + threadIdx.x] = Y[threadIdx.x];
  __syncthreads();
  Y[threadIdx.x] = View.Halves[1][Next[threadIdx.x]] + View.Bias;
}

int main() {
  int *Y = holding(std::vector(32, 5)), *Next = zeros(32);
  smooth<2><<<1, 32>>>(Y, Next);
  REQUIRE(fetch(Y + 31) == 7);
  smooth<8><<<1, 32>>>(Y, Next);
  REQUIRE(fetch(Y + 31) == 15);
  nested<<<1, 32>>>(Y, Next);
  REQUIRE(fetch(Y + 31) == 18);
}
