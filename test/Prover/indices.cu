// Indices without loops. OFF is 1 in each line's off-by-one twin.
// RUN: %verdicts %s %remarks

#include "Inputs/Any.h"

#define TID int(threadIdx.x)

__device__ int A[64], Block[1024], Bytes[256], Cube[4][5][6];
__device__ float4 Vectors[8];
__constant__ int Weights[9];

KERNEL affine() {
  Block[threadIdx.x + OFF] = 1; // proved
  Block[1023 - TID - OFF] = 2; // proved
  if (TID < 21)
    A[3 * TID + 3 + OFF] = 3; // proved
}

KERNEL guards() {
  int I = any<int>();
  unsigned U = any<unsigned>();
  long L = any<long>();
  if (I >= 0 && I < 64 + OFF)
    A[I] = 1; // proved
  if (I >= -OFF && I < 64)
    A[I] = 2; // proved
  if (U < 64 + OFF)
    A[U] = 3; // proved
  if (unsigned(I) <= 63 + OFF)
    A[I] = 4; // proved
  if (L > 0 && L <= 64 + OFF)
    A[L - 1] = 5; // proved
  if (I == 63 + OFF)
    A[I] = 6; // proved
  if (U <= 64 && U != 64 - OFF)
    A[U] = 7; // proved
}

KERNEL earlyReturn() {
  int I = any<int>();
  if (I < 0 || I > 63 + OFF)
    return;
  A[I] = 1; // proved
}

KERNEL elseBranch() {
  if (TID >= 64 - OFF)
    Block[TID - 64] = 1; // proved
  else
    A[TID + 2 * OFF] = 2; // proved
}

KERNEL arithmetic() {
  unsigned U = any<unsigned>();
  int I = any<int>();
  A[U % (64 + OFF)] = 1; // proved
  A[U & (63 + OFF)] = 2; // proved
  A[I & (63 + OFF)] = 3; // proved
  A[U >> (26 - OFF)] = 4; // proved
  A[(TID + OFF) / 16] = 5; // proved
  A[((U & 15) << 2) + 3 + OFF] = 6; // proved
  A[(U & 31) | (32 << OFF)] = 7; // proved
  A[(U & 63) ^ (1 + 63 * OFF)] = 8; // proved
}

// C's division truncates toward zero.
KERNEL negative() {
  int I = any<int>();
  A[I % 32 + 31 - OFF] = 1; // proved
  A[I % 64] = 2; // checked
  if (I > -4 - OFF && I < 256)
    A[I / 4] = 3; // proved
  if (I > -1 - OFF && I < 256)
    A[I >> 2] = 4; // proved
}

KERNEL clamps() {
  int I = any<int>();
  unsigned U = any<unsigned>();
  A[min(U, 63u + OFF)] = 1; // proved
  A[max(0, min(I, 63 + OFF))] = 2; // proved
  A[min(max(I, -OFF), 63)] = 3; // proved
  A[I < 0 ? 0 : I > 63 + OFF ? 63 : I] = 4; // proved
  A[min(I, 63)] = 5; // checked
}

KERNEL lanesAndWarps() {
  __shared__ volatile int Sums[32];
  Sums[threadIdx.x % 32 + OFF] = 1; // proved
  Sums[(threadIdx.x + OFF) >> 5] = 2; // proved
  Sums[(threadIdx.x + OFF) / warpSize] = 3; // proved
  if ((threadIdx.x & 31) < 16 + OFF)
    Sums[(threadIdx.x & 31) + 16] = 4; // proved
}

KERNEL loaded(const int *Index, const unsigned char *Text, const signed char *S, int *Out) {
  int I = Index[TID];
  if (I >= 0 && I < 64 + OFF)
    A[I] = 1; // proved
  unsigned char C = Text[TID];
  atomicAdd(&Bytes[C + OFF], 1); // proved
  signed char Signed = S[TID];
  Bytes[Signed + 128 - OFF] = 2; // proved
  Bytes[Signed] = 3; // checked
  A[I] = 4; // checked
  Out[I] = 5; // checked
}

KERNEL dimensions() {
  unsigned X = any<unsigned>();
  unsigned Y = any<unsigned>();
  unsigned Z = any<unsigned>();
  if (X < 4 && Y < 5 && Z < 6 + OFF) {
    Cube[X][Y][Z] = 1; // proved
    (&Cube[0][0][0])[(X * 5 + Y) * 6 + Z] = 2; // proved
  }
  if (X < 120 + OFF)
    Cube[X / 30][X / 6 % 5][X % 6] = 3; // proved
}

KERNEL vectors(float4 V) {
  unsigned U = any<unsigned>();
  Vectors[U % (8 + OFF)] = V; // proved
  reinterpret_cast<int4 *>(A)[U % (16 + OFF)] = {1, 2, 3, 4}; // proved
  // Only the last bytes of the twin are outside.
  *reinterpret_cast<long *>(&A[U % (63 + OFF)]) = 0; // proved
}

KERNEL otherObjects(int *Out) {
  unsigned U = any<unsigned>();
  int Local[5] = {};
  Local[U % (5 + OFF)] = 1; // proved
  int Sum = Local[U / 8 % (5 + OFF)]; // proved
  Sum += Weights[U % (9 + OFF)]; // proved
  *Out = Sum; // proved-at-launch
}

KERNEL __launch_bounds__(64 + OFF) bounded() {
  __shared__ volatile int Row[64];
  Row[threadIdx.x] = 1; // proved
}

KERNEL unbounded() {
  __shared__ volatile int Row[64];
  extern __shared__ int Dynamic[];
  Row[threadIdx.x] = 1; // proved-at-launch
  Dynamic[threadIdx.x] = 2; // proved-at-launch
}
