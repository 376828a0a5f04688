// Objects with and without the plugin instantiate one template kernel. It is
// checked whichever copy the linker keeps.
// RUN: split-file --leading-lines %s %t
// RUN: %plain_build -O0 -I%S -c %t/plain.cu -o %t/plain.o
// RUN: %build -O0 -I%S -c %t/checked.cu -o %t/checked.o
// RUN: %plain_build %t/plain.o %t/checked.o -o %t/plain-first
// RUN: %plain_build %t/checked.o %t/plain.o -o %t/checked-first
// RUN: %t/plain-first 4 2>&1 | count 0
// RUN: %t/checked-first 4 2>&1 | count 0
// RUN: not %t/plain-first 5 2>&1 | FileCheck %s
// RUN: not %t/checked-first 5 2>&1 | FileCheck %s

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel void fill<int>(int*, int)
// CHECK: wrote element 4 of Y, which has 4
// CHECK: Y: 16 bytes on device 0, allocated where gpubounds did not see it

//--- fill.h
#include "../Inputs/Helpers.h"

template <class T> KERNEL fill(T *Y, T Value) { Y[threadIdx.x] = Value; }
int *fourOnes();

//--- plain.cu
#include "fill.h"

int *fourOnes() {
  void *Y;
  OK(cudaMalloc(&Y, 16));
  fill<<<1, 4>>>(static_cast<int *>(Y), 1);
  return static_cast<int *>(Y);
}

//--- checked.cu
#include "fill.h"

int main(int, char **Arguments) {
  int *Y = fourOnes();
  REQUIRE(fetch(Y + 3) == 1);
  fill<<<1, atoi(Arguments[1])>>>(Y, 2);
  REQUIRE(fetch(Y + 3) == 2);
}
