// Threads that go over to the exact copy keep their values.
// RUN: %plain_build -O3 %s -o %t.plain && %t.plain 0 > %t.expected
// RUN: %build -O3 %s -o %t
// RUN: %t 0 2>&1 | diff %t.expected -
// RUN: env GPUBOUNDS_OPTIONS=stress=1 %t 0 2>&1 | diff %t.expected -

// A skipped read gives 0, and so does the table's first element.
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 1 2> %t.reports | diff %t.expected -
// RUN: FileCheck %s --input-file=%t.reports --implicit-check-not=gpubounds:

#include "../Inputs/Helpers.h"

#include <cstdlib>
#include <vector>

constexpr int Size = 96, Threads = 128, Blocks = 4, Rounds = 6;

// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel mix(
// CHECK-NEXT:   exact-copy.cu:[[@LINE+12]]:
// CHECK-NEXT:   read element 96 of Table, which has 96
// CHECK:        31 bad accesses
KERNEL mix(const int *Keys, const unsigned *Table, unsigned *Out, int Count) {
  unsigned Kept[4] = {1, 2, 3, 4}, Stack[5] = {};
  int Thread = GLOBAL_ID;
  for (int Round = 0; Round < Count; ++Round) {
    int Key = Keys[Round * Threads * Blocks + Thread];
    unsigned Value = Round;
    // Lanes leave this loop at different times.
    for (int Step = 0; Step < Thread % 3; ++Step)
      Value = Value * 3 + Table[(Thread * 7 + Step) % (Count * 16)];
    Value += Table[Key];
    Stack[(Value + Round) % 5] += Value;
    for (unsigned &Each : Kept)
      Each = Each * 5 + (Value >> Round);
    Kept[2] ^= Kept[Round & 1 ? 0 : 3];
  }
  Out[Thread] = Kept[0] + Kept[1] + Kept[2] + Kept[3] + Stack[Thread % 5];
}

template <class T> T *copyOf(const std::vector<T> &Values) {
  T *Copy = zeros<T>(Values.size());
  OK(cudaMemcpy(Copy, Values.data(), Values.size() * sizeof(T), cudaMemcpyHostToDevice));
  return Copy;
}

int main(int, char **Argv) {
  std::vector<int> Keys(Rounds * Threads * Blocks);
  std::vector<unsigned> Table(Size), Out(Threads * Blocks);
  for (int I = 0; I < Size; ++I)
    Table[I] = I * 2654435761u;
  for (size_t I = 0; I < Keys.size(); ++I)
    Keys[I] = I % 101 ? 1 + I * 31 % (Size - 1) : atoi(Argv[1]) * Size;
  unsigned *Results = copyOf(Out);
  mix<<<Blocks, Threads>>>(copyOf(Keys), copyOf(Table), Results, opaque(Rounds));
  OK(cudaMemcpy(Out.data(), Results, Out.size() * sizeof Out[0], cudaMemcpyDeviceToHost));
  for (unsigned Each : Out)
    printf("%u\n", Each);
}
