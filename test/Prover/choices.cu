// A pointer that is chosen among objects is proved for each, under the guards of its choice.
// RUN: %verdicts %s %remarks

#include "Inputs/Any.h"

__device__ int A[64], B[16], C[4];

KERNEL joined() {
  unsigned I = any<unsigned>();
  if (I < 80 + OFF)
    *(I < 64 ? A + I : B + (I - 64)) = 1; // proved
}

KERNEL firstTooShort() {
  unsigned I = any<unsigned>();
  if (I < 80)
    *(I < 64 + OFF ? A + I : B + (I - 64)) = 1; // proved
}

KERNEL sidesSwapped() {
  unsigned I = any<unsigned>();
  if (I < 64)
    (I < 16 ? A + 0 : B + 0)[I] = 1; // checked
}

KERNEL nested() {
  unsigned I = any<unsigned>();
  if (I < 64)
    (I >= 16 ? A + 0 : I >= 4 + OFF ? B + 0 : C + 0)[I] = 1; // proved
}

KERNEL steppedAfter() {
  unsigned N = any<unsigned>();
  int *P = N <= 16 + OFF ? B + 0 : A + 0;
  for (unsigned I = 0; I < N && I < 64; ++I, ++P)
    *P = 1; // proved
}

// The guard is of this round's choice, and the pointer of the last one's.
KERNEL chosenEarlier() {
  int *P = A;
  for (int Round = 0; Round < 4; ++Round) {
    unsigned I = any<unsigned>() % 64;
    P[I] = 1; // checked
    P = I < 16 ? B + 0 : A + 0;
  }
}

KERNEL optional() {
  unsigned I = any<unsigned>();
  int *P = I < 64 + OFF ? A + I : nullptr;
  if (P)
    *P = 1; // proved
}

KERNEL optionalByFlag() {
  unsigned I = any<unsigned>();
  int *P = I < 64 ? A + I : nullptr;
  if (I < 64 + OFF)
    *P = 1; // proved
}

KERNEL wrongTest() {
  unsigned I = any<unsigned>();
  int *P = I < 64 ? A + I : nullptr;
  if (!P)
    P[I % 2] = 1; // checked
}

KERNEL unreached() {
  unsigned I = any<unsigned>();
  if (I < 8 + OFF && any<int>() && I >= 8)
    A[any<int>()] = 1; // proved
}

KERNEL reachedByWrapping() {
  unsigned I = any<unsigned>() % 4;
  if (I - 8 > 100)
    A[any<int>()] = 1; // checked
}
