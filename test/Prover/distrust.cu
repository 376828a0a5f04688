// What the optimiser may assume, the prover may not.
// RUN: %verdicts %s %remarks

#include "Inputs/Any.h"

__device__ int A[64];

KERNEL unsignedWrap() {
  unsigned U = any<unsigned>();
  // Wrapping is defined, so the guard is on the wrapped value.
  if (U - 10 < 64 + OFF)
    A[U - 10] = 1; // proved
  if (U + 1 < 64)
    A[U] = 2; // checked
  if (U * 4 < 256)
    A[U] = 3; // checked
  if (U < 64)
    A[U - 1] = 4; // checked
}

KERNEL signedOverflow() {
  int I = any<int>();
  if (I >= 0 && I + 1 < 64)
    A[I] = 1; // checked
  if (I >= 0 && I * 4 < 256)
    A[I] = 2; // checked
  if (I > -64 - OFF && I <= 0)
    A[-I] = 3; // proved
}

KERNEL leastInteger(const int *In) {
  int I = abs(*In);
  if (I < 64)
    A[I] = 1; // checked
}

KERNEL narrowing() {
  size_t Wide = any<size_t>();
  if (unsigned(Wide) < 64)
    A[Wide] = 1; // checked
  if (Wide < 64 + OFF)
    A[(unsigned char)Wide] = 2; // proved
}

KERNEL counterWraps() {
  int Step = any<int>();
  if (Step > 0)
    for (int I = 1; I < 64; I += Step)
      A[I] = 1; // checked
}

KERNEL counterNeverEnds() {
  for (unsigned I = 63; I >= 0; --I)
    A[I] = 1; // checked
}

KERNEL counterSkipsItsEnd() {
  for (int I = 0; I != 63; I += 2)
    A[I] = 1; // checked
}

KERNEL assumed(const unsigned *In) {
  unsigned U = *In;
  __builtin_assume(U < 64);
  A[U] = 1; // checked
}

// A trap really does stop the thread.
KERNEL trapped() {
  unsigned U = any<unsigned>();
  if (U >= 64 + OFF)
    __trap();
  A[U] = 1; // proved
}

KERNEL unreachable(const unsigned *In) {
  unsigned U = *In;
  if (U >= 64)
    __builtin_unreachable();
  A[U] = 1; // checked
}

// Another thread may store between the loads.
KERNEL twoLoads(const unsigned *__restrict__ In) {
  if (*In < 64)
    A[*In] = 1; // checked
}

KERNEL notReallyABool(const bool *In) {
  unsigned char Byte = *reinterpret_cast<const unsigned char *>(In);
  if (*In)
    A[Byte] = 1; // checked
}

KERNEL uninitialised() {
  int Flag = any<int>();
  int I;
  if (Flag)
    I = 3;
  A[I] = 1; // checked
}

KERNEL byZero() {
  unsigned U = any<unsigned>();
  unsigned Divisor = any<unsigned>();
  if (Divisor <= 64)
    A[U % Divisor] = 1; // checked
  if (Divisor && Divisor <= 64 + OFF)
    A[U % Divisor] = 2; // proved
}
