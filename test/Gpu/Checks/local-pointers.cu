// Pointers that pass through a local array keep their objects.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel counters(
// CHECK:   wrote element 8 of Bins, which has 8
KERNEL counters(const int *Keys, int *Out) {
  __shared__ int Bins[8];
  int *Own[3];
  for (int I = 0; I < 3; ++I)
    Own[I] = &Bins[Keys[I]];
  for (int I = 0; I < 3; ++I)
    *Own[I]++ = I;
  *Out = Own[Keys[0]][-1];
}

struct Scanner {
  int *Storage;
  long Cached[4];
};
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel member(
// CHECK:   wrote element 4 of Tile, which has 4
KERNEL member(int Last, int *Out) {
  __shared__ int Tile[4];
  Scanner S;
  S.Storage = Tile;
  long *Cached = S.Cached;
  for (int I = 0; I < 4; ++I)
    Cached[I] = I + 1;
  S.Storage[Last] = Cached[Last % 4];
  *Out = Tile[3];
}

// In each of these, the local comes to hold a pointer into B.
KERNEL either(int *A, int *B, int I) {
  int *Both[2];
  Both[I] = A, Both[1 - I] = B;
  *Both[1 - I] = 1;
}
KERNEL copied(int *A, int *const *B, int I) {
  int *Both[2];
  Both[I] = A;
  memcpy(&Both[I], B, sizeof *B);
  *Both[I] = 2;
}
KERNEL asInteger(int *A, size_t B, int I) {
  union {
    int *Pointers[2];
    size_t Words[2];
  } Both;
  Both.Pointers[I] = A;
  Both.Words[I] = B;
  *Both.Pointers[I] = 3;
}
KERNEL byBytes(int *A, const char *B, int I) {
  struct {
    char Tag[8];
    int *Both[2];
  } S;
  S.Both[I] = A;
  for (int Byte = 0; Byte < 8; ++Byte)
    reinterpret_cast<char *>(&S)[8 + Byte] = B[Byte];
  *S.Both[I] = 4;
}
KERNEL byWords(int *A, const size_t *B, int Count) {
  struct {
    size_t Tag[1];
    int *Pointer;
  } S;
  S.Pointer = A;
  for (int I = 0; I < Count; ++I)
    memcpy(reinterpret_cast<size_t *>(&S) + I, B, sizeof *B);
  *S.Pointer += 10;
}
KERNEL hopping(int *A, int *B, int I) {
  int *Both[2];
  Both[I] = A + (B - A);
  *Both[I] = 5;
}
KERNEL escaping(int *A, int *B, int I, int **volatile *Slot) {
  int *Both[2];
  Both[I] = A;
  *Slot = Both;
  (*Slot)[I] = B;
  *Both[I] = 6;
}

int main() {
  int *A = zeros(1), *B = zeros(1), Zero = opaque(0);
  counters<<<1, 1>>>(holding({2, 0, 7}), A);
  REQUIRE(fetch(A) == 2);
  counters<<<1, 1>>>(holding({2, 8, 7}), A);
  finish();
  member<<<1, 1>>>(3, A);
  REQUIRE(fetch(A) == 4);
  member<<<1, 1>>>(opaque(4), A);
  finish();

  either<<<1, 1>>>(A, B, Zero);
  REQUIRE(fetch(B) == 1);
  copied<<<1, 1>>>(A, slotWith(B), Zero);
  REQUIRE(fetch(B) == 2);
  asInteger<<<1, 1>>>(A, size_t(B), Zero);
  REQUIRE(fetch(B) == 3);
  byBytes<<<1, 1>>>(A, reinterpret_cast<char *>(slotWith(B)), Zero);
  REQUIRE(fetch(B) == 4);
  byWords<<<1, 1>>>(A, slotWith(size_t(B)), opaque(2));
  REQUIRE(fetch(B) == 14);
  hopping<<<1, 1>>>(A, B, Zero);
  REQUIRE(fetch(B) == 5);
  escaping<<<1, 1>>>(A, B, Zero, zeros<int **>(1));
  REQUIRE(fetch(B) == 6);
}
