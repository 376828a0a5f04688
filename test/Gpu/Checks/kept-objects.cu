// A pointer keeps its object through integers, tables and distances. Each wrong access lands in other memory.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 -w %s -o %t && %{check}
// RUN: %build -O2 -w %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <cstdint>

// CHECK: the right ones are over

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel stepped(
// CHECK:   wrote element 1024 of Y
KERNEL stepped(int *Y, size_t Pitch, int Over) {
  uintptr_t At = uintptr_t(Y);
  for (int Row = 0; Row < 2 + Over; ++Row, At += Pitch)
    *reinterpret_cast<int *>(At) = 1;
}

#define ALIGNS(Name, Address) \
  KERNEL Name(size_t Unit, int Over) { \
    __shared__ alignas(16) char Raw[32]; \
    uintptr_t At = uintptr_t(Raw + 1); \
    reinterpret_cast<volatile int *>(Address)[3 + Over] = 1; \
  }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel divides(
ALIGNS(divides, (At + Unit - 1) / Unit * Unit)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel shifts(
ALIGNS(shifts, (At + 15) >> 4 << 4)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel branches(
ALIGNS(branches, At % Unit ? At + Unit - At % Unit : At)
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel masks(
ALIGNS(masks, At - (At & (Unit - 1)) + Unit)

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel distance(
// CHECK:   wrote element 1024 of Y
KERNEL distance(const int *First, const int *Last, int *Y) { Y[Last - First] = 1; }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel distanceInShared(
KERNEL distanceInShared(const int *First, const int *Last) {
  __shared__ volatile int Tile[1000];
  Tile[Last - First] = 1;
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel localTable(
// CHECK:   wrote element 8 of B, which has 8
KERNEL localTable(int *Y, int Rounds, int Over) {
  __shared__ int A[16], B[8];
  int Own[4] = {};
  int *Table[4] = {A + threadIdx.x, B + 8, Own, Y};
  for (int R = 0; R < Rounds; ++R) {
    Table[R][R == 1 ? Over - 1 : 0] = R;
    int *Old = Table[R];
    Table[R] = Table[0], Table[0] = Old;
  }
  Y[1] = Own[0] + *Table[0];
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel sharedTable(
// CHECK:   wrote element 8 of A, which has 8
KERNEL sharedTable(int Over) {
  __shared__ int A[8], B[8], *Table[2];
  Table[threadIdx.x] = threadIdx.x ? B : A;
  __syncthreads();
  Table[1 - threadIdx.x][7 + Over * threadIdx.x] = 1;
}

// Swapped in shared memory, beside a pointer that is looked up.
KERNEL mixedTable(int *Y, int Rounds) {
  __shared__ int Cells[8], *Table[2];
  Table[0] = Y, Table[1] = &Cells[3], Cells[3] = 1, *Y = 1;
  for (int R = 0; R < Rounds; ++R) {
    __syncthreads();
    *Table[1] += *Table[0];
    __syncthreads();
    int *Old = Table[0];
    Table[0] = Table[1], Table[1] = Old;
  }
}

// These do mean the other address.
KERNEL exchanged(int *A, int *B, uintptr_t Given) {
  uintptr_t Both = uintptr_t(A) ^ uintptr_t(B);
  *reinterpret_cast<int *>(uintptr_t(A) ^ Both) = 1;
  *reinterpret_cast<int *>(Given + uintptr_t(A) % 4) += 1;
  *reinterpret_cast<int *>(threadIdx.x ? uintptr_t(A) : uintptr_t(B)) += 1;
}

void launchAll(int Over) {
  int *Y = zeros(1000), *X = zeros(2000);
  stepped<<<1, 1>>>(Y, 2048, Over), finish();
  for (auto *Kernel : {divides, shifts, branches, masks})
    Kernel<<<1, 1>>>(16, Over), finish();
  distance<<<1, 1>>>(X, X + 999 + 25 * Over, Y), finish();
  distanceInShared<<<1, 1>>>(X, X + 999 + Over), finish();
  localTable<<<1, 1>>>(Y, 4, Over), finish();
  REQUIRE(fetch(Y + 1) == 5);
  sharedTable<<<1, 2>>>(Over), finish();
  mixedTable<<<1, 1>>>(Y, 4);
  REQUIRE(fetch(Y) == 8);
  exchanged<<<1, 1>>>(Y, X, uintptr_t(X));
  REQUIRE(fetch(X) == 3);
}

int main() {
  launchAll(opaque(0));
  fputs("the right ones are over\n", stderr);
  launchAll(opaque(1));
}
