// A pointer that lies a little before its buffer is right at any size, and in any kind of memory.
// RUN: %build -O2 -I%prefix/include %s -o %t
// RUN: %t everySize 2>&1 | count 0
// RUN: %t inTheGap 2>&1 | count 0
// RUN: %t largeElements 2>&1 | count 0
// RUN: %t matrix 2>&1 | count 0
// RUN: %t afterFreed 2>&1 | count 0
// RUN: %t registered 2>&1 | count 0
// RUN: %t inRegions 2>&1 | count 0
// RUN: not %t pastTheEnd 2>&1 | FileCheck %s --check-prefix=PAST
// PAST: gpubounds: out-of-bounds write of 4 bytes in kernel void put<int>(
// PAST:   wrote element 65537 of Y
// RUN: not %t intoTheGap 2>&1 | FileCheck %s --check-prefix=GAP
// GAP: gpubounds: out-of-bounds write of 4 bytes in kernel void put<int>(
// GAP: wrote element 1 of Y
// RUN: not %t fromTheLast 2>&1 | FileCheck %s --check-prefix=LAST
// LAST: gpubounds: out-of-bounds write of 4 bytes in kernel void number<int>(
// LAST:   wrote element 1 of Y, which has 1
// RUN: not %t countsPastTheEnd 2>&1 | FileCheck %s --check-prefix=COUNTS -DAT=65537
// RUN: not %t countsFromTheGap 2>&1 | FileCheck %s --check-prefix=COUNTS -DAT=99
// COUNTS: gpubounds: out-of-bounds write of 4 bytes in kernel void number<int>(
// COUNTS: wrote element [[AT]] of Y
// RUN: not %t pastTheMatrix 2>&1 | FileCheck %s --check-prefix=MATRIX
// MATRIX: gpubounds: out-of-bounds write of 4 bytes in kernel setColumns(
// MATRIX: wrote element 65793 of A

#include "../Inputs/Helpers.h"

#include <algorithm>
#include <gpubounds/gpubounds.h>

template <class T> KERNEL number(T *Y, int First, int Last) {
  if (int I = First + GLOBAL_ID; I <= Last)
    Y[I] = T{I};
}
template <class T> KERNEL put(T *Y, const int *Index) { Y[*Index] = T{7}; }

/// By a contract and by checks, with and without a base that can be seen.
template <class T> void useFrom(int First, T *Y, int Count) {
  int *Last = slotWith(First + Count - 1);
  number<<<Count / 64 + 1, 64>>>(Y - First, First, First + Count - 1);
  put<<<1, 1>>>(Y - First, Last);
  number<<<Count / 64 + 1, 64>>>(untraced(Y - First), First, First + Count - 2);
  put<<<1, 1>>>(untraced(Y - First), Last);
  finish();
  REQUIRE(fetch(reinterpret_cast<int *>(Y)) == First &&
          fetch(reinterpret_cast<int *>(Y + Count - 1)) == 7);
}

/// In the order of their addresses.
template <class T = int> std::vector<T *> neighbours(int Count, int Kind = 0) {
  std::vector<T *> All(4);
  size_t Bytes = Count * sizeof(T);
  for (T *&One : All)
    OK(Kind == 0   ? cudaMalloc(&One, Bytes)
       : Kind == 1 ? cudaMallocManaged(&One, Bytes)
       : Kind == 2 ? cudaMallocHost(&One, Bytes)
                   : cudaMallocAsync(&One, Bytes, nullptr));
  std::sort(All.begin(), All.end());
  return All;
}

void everySize() {
  for (int Kind = 0; Kind < 4; ++Kind)
    for (int Count : {2, 128, 1000, 1024, 1 << 15, 1 << 18, 1 << 19})
      for (int *Y : neighbours(Count, Kind))
        useFrom(1, Y, Count);
}

void inTheGap() {
  for (int *Y : neighbours(1024))
    for (int First : {16, 64, 100, 128})
      useFrom(First, Y, 1024);
}

struct Large {
  int Values[256];
};
KERNEL putUntyped(void *Y, const int *Index) { static_cast<Large *>(Y)[*Index].Values[1] = 9; }
void largeElements() {
  for (Large *Y : neighbours<Large>(8)) {
    useFrom(1, Y, 8);
    putUntyped<<<1, 1>>>(Y - 1, slotWith(1));
    REQUIRE(fetch(Y).Values[1] == 9);
  }
}

KERNEL setColumns(int *A, int Lda) { A[(threadIdx.x + 1) + (blockIdx.x + 1) * Lda] = 3; }
void matrix() {
  for (int Rows : {250, 256, 512})
    for (int *A : neighbours(Rows * Rows)) {
      setColumns<<<Rows, Rows>>>(A - (1 + Rows), Rows);
      setColumns<<<Rows, Rows>>>(untraced(A - (1 + Rows)), Rows);
      REQUIRE(fetch(A) == 3 && fetch(A + Rows * Rows - 1) == 3);
    }
}

void afterFreed() {
  std::vector<int *> All = neighbours(1 << 16);
  OK(cudaFree(All[1]));
  useFrom(1, All[2], 1 << 16);
}

void registered() {
  std::vector<int> Values(3000);
  int *Y = Values.data() + 1000;
  OK(cudaHostRegister(Y, 1000 * sizeof(int), cudaHostRegisterMapped));
  useFrom(1, Y, 1000);
  OK(cudaHostUnregister(Y));
}

void inRegions() {
  int *Pool = zeros(64);
  gpubounds_region_add(Pool, 128, "first");
  gpubounds_region_add(Pool + 32, 128, "second");
  useFrom(1, Pool + 32, 32);
}

void pastTheEnd() {
  put<<<1, 1>>>(neighbours(1 << 16)[2] - 1, slotWith(65537));
}

void intoTheGap() { put<<<1, 1>>>(neighbours(1024)[2] - 100, slotWith(1)); }

// The kernel uses the element that the pointer points at, so it does not count from 1.
void fromTheLast() {
  number<<<1, 2>>>(neighbours(1 << 16)[2] + 65535, opaque(0), 1);
}

// The contracts of these would hold with one element less.
void countsPastTheEnd() {
  number<<<1025, 64>>>(neighbours(1 << 16)[2] - 1, opaque(1), 65537);
}
void countsFromTheGap() { number<<<16, 64>>>(neighbours(1024)[2] - 100, opaque(99), 1000); }
void pastTheMatrix() { setColumns<<<256, 257>>>(neighbours(256 * 256)[2] - 257, opaque(256)); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(everySize), SCENARIO(inTheGap),
                                  SCENARIO(largeElements), SCENARIO(matrix), SCENARIO(afterFreed),
                                  SCENARIO(registered), SCENARIO(inRegions),
                                  SCENARIO(pastTheEnd), SCENARIO(intoTheGap),
                                  SCENARIO(fromTheLast), SCENARIO(countsPastTheEnd),
                                  SCENARIO(countsFromTheGap), SCENARIO(pastTheMatrix)});
}
