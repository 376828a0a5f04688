// A kernel may add the distance between two buffers to a pointer, and so land in the other.
// RUN: %build -O0 %s -o %t && %t right 2>&1 | count 0
// RUN: %build -O2 %s -o %t && %t right 2>&1 | count 0
// RUN: not %t pastTheOther 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel inStruct(
// CHECK:   wrote element 8 of {{.*}}, which has 8

#include "../Inputs/Helpers.h"

struct Pair {
  int *Now, *Next;
};

KERNEL inStruct(Pair P, int I) { P.Now[P.Next - P.Now + I] = 1; }
KERNEL inMemory(const Pair *P) { P->Now[P->Next - P->Now + 1] = 2; }
KERNEL asInt(int *Now, int *Next) {
  int Distance = Next - Now;
  Now[Distance + 2] = 3;
}
KERNEL byParity(Pair P, int Step) {
  P.Now[Step % 2 * (P.Next - P.Now) + 3] = 4;
}
KERNEL byChoice(Pair P, bool IsOdd) {
  P.Now[(IsOdd ? P.Next - P.Now : 0) + 4] = 5;
}
KERNEL rebase(int **Kept, Pair P) { *(*Kept + (P.Next - P.Now)) = 6; }
KERNEL rebaseBytes(int *Kept, char *Old, char *New) {
  *reinterpret_cast<int *>(reinterpret_cast<char *>(Kept) + int(New - Old)) = 7;
}

KERNEL viaShared(int *Now, int *Next) {
  __shared__ long Distance;
  if (!threadIdx.x)
    Distance = Next - Now;
  __syncthreads();
  Now[Distance + 7] = 8;
}
KERNEL backAndForth(Pair P, int Rounds) {
  int *At = P.Now;
  for (long Distance = P.Next - P.Now; Rounds--; At += Distance, Distance = -Distance)
    At[Distance] = *At + 1;
}

void right() {
  Pair P{zeros(8), zeros(8)};
  backAndForth<<<1, 1>>>(P, 4);
  REQUIRE(fetch(P.Now) == 4);
  viaShared<<<1, 2>>>(P.Now, P.Next);
  inStruct<<<1, 1>>>(P, 0);
  inMemory<<<1, 1>>>(slotWith(P));
  asInt<<<1, 1>>>(P.Now, P.Next);
  byParity<<<1, 1>>>(P, 1);
  byChoice<<<1, 1>>>(P, true);
  int **Kept = slotWith(P.Now + 5);
  OK(cudaFree(P.Now));
  rebase<<<1, 1>>>(Kept, P);
  rebaseBytes<<<1, 1>>>(P.Now + 6, reinterpret_cast<char *>(P.Now),
                        reinterpret_cast<char *>(P.Next));
  for (int I = 0; I < 8; ++I)
    REQUIRE(fetch(P.Next + I) == I + 1);
}

void pastTheOther() { inStruct<<<1, 1>>>({zeros(8), zeros(8)}, opaque(8)); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(pastTheOther)});
}
