// The host and the GPU share a __managed__ variable, and its bounds are checked.
// REQUIRES: gpu
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc -arch=sm_%capability
// RUN: %{nvcc} %s -o %t && %t 2>&1 | count 0
// RUN: not %t overrun 2>&1 | FileCheck %s
// RUN: %{nvcc} -O2 -dc -DELSEWHERE %s -o %t.main.o
// RUN: %{nvcc} -O2 -dc -DONLY_DEFINITION %s -o %t.definition.o
// RUN: %{nvcc} %t.main.o %t.definition.o -o %t && %t 2>&1 | count 0

#ifdef ELSEWHERE
extern __managed__ int Total;
#else
__managed__ int Total = 40;
#endif

#ifndef ONLY_DEFINITION
#include "../Inputs/Helpers.h"

static __device__ __managed__ int Terms[4];

KERNEL add(int At) {
  // CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel add(
  Total += Terms[At];
}

KERNEL twice(int *Y) { *Y *= 2; }

#ifndef ELSEWHERE
// A static constructor may use both.
int Early = (twice<<<1, 1>>>(&Terms[0]), finish(), Total);
#else
int Early = 40;
#endif

int main(int Count, char **) {
  REQUIRE(Total == 40 && Early == 40);
  Terms[3] = 2;
  add<<<1, 1>>>(opaque(2 + Count));
  finish();
  REQUIRE(Total == 42);

  int *Both[] = {&Total, &Terms[3]};
  for (int *Each : Both)
    twice<<<1, 1>>>(Each);
  finish();
  REQUIRE(Total == 84 && Terms[3] == 4);

  int Copy = 7;
  OK(cudaMemcpyToSymbol(Total, &Copy, sizeof Copy));
  finish();
  REQUIRE(Total == 7);
}
#endif
