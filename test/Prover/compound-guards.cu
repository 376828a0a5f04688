// Guards that give no single bound on the index itself. One side of an "or"
// must not be taken for the whole.
// RUN: %verdicts %s %remarks

#include "Inputs/Any.h"

__device__ int A[64];

KERNEL either() {
  unsigned U = any<unsigned>();
  if (U < 32 || U == 64)
    A[U] = 1; // checked
}

KERNEL related() {
  int I = any<int>();
  int N = any<int>();
  if (0 <= I && I < N && N <= 64 + OFF)
    A[I] = 1; // proved
}

KERNEL switched() {
  int I = any<int>();
  switch (I) {
  case 3:
  case 64:
    A[I] = 1; // checked
  }
}
