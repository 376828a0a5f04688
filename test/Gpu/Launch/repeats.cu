// Launches that come round again keep their plans, until what those rest on has changed.
// RUN: %plain_build -O2 -c %s -DPLAIN -o %t.plain.o
// RUN: %build -O2 %s %t.plain.o -o %t
// RUN: %t regrown 2>&1 | count 0
// RUN: %t registered 2>&1 | count 0
// RUN: %if gpu %{ %gpubounds run -- %t registered 2>&1 | count 0 %}

// RUN: not %t freed 2>&1 | FileCheck %s --check-prefix=FREED
// FREED: gpubounds: use-after-free write of 4 bytes in kernel fill(
// RUN: not %t longer 2>&1 | FileCheck %s --check-prefix=LONGER
// LONGER: wrote element 6 of Y, which has 6
// RUN: not %t wider 2>&1 | FileCheck %s --check-prefix=LONGER

// The report has the launch that was repeated, though its first record is long overwritten.
// RUN: not %t forgotten 2>&1 | FileCheck %s --check-prefix=LATE
// LATE: wrote element 9 of Y, which has 6
// LATE: launched at {{.*}}repeats.cu:[[#@LINE+24]]

#include "../Inputs/Helpers.h"

void freeUnseen(int *Buffer);
int *allocateUnseen(int Count);

#ifdef PLAIN
void freeUnseen(int *Buffer) { OK(cudaFree(Buffer)); }
int *allocateUnseen(int Count) {
  int *New;
  OK(cudaMalloc(&New, Count * sizeof *New));
  return New;
}
#else
KERNEL fill(int *Y, int Count) {
  if (GLOBAL_ID < Count)
    Y[GLOBAL_ID] = 1;
}
KERNEL put(int *Y, const int *Index, int More) { Y[*Index + More % 2] = 7; }

[[gnu::noinline]] void startFill(int *Y, int Count, int Threads = 32) {
  fill<<<1, Threads>>>(Y, Count);
}
[[gnu::noinline]] void startPut(int *Y, const int *Index) { put<<<1, 1>>>(Y, Index, 0); }

void set(int *Slot, int Value) {
  OK(cudaMemcpy(Slot, &Value, sizeof Value, cudaMemcpyHostToDevice));
}

/// Runs rounds over layers of 4 to 11 elements, and calls \p Change before the last.
template <class Launch, class Changing> void cycle(Launch Start, Changing Change) {
  std::vector<int *> Layers;
  for (int Count = 4; Count < 12; ++Count)
    Layers.push_back(zeros(Count));
  for (int Round = 0, Last = opaque(4); Round <= Last; ++Round) {
    if (Round == Last)
      Change(Layers[2]);
    for (int I = 0; I < opaque(8); ++I)
      Start(Layers[I], I + 4, Round == Last && I == 2);
    finish();
  }
}

void freed() {
  cycle([](int *Y, int Count, bool) { startFill(Y, Count); },
        [](int *Y) { OK(cudaFree(Y)); });
}
void longer() {
  cycle([](int *Y, int Count, bool IsOdd) { startFill(Y, Count + IsOdd); }, [](int *) {});
}
void wider() {
  cycle([](int *Y, int Count, bool IsOdd) { startFill(Y, 32, Count + IsOdd); },
        [](int *) {});
}

void regrown() {
  int *Index = zeros(1), *Other = zeros(1);
  cycle([&](int *Y, int Count, bool) { startPut(Y, Count == 6 ? Index : Other); },
        [&](int *&Y) { freeUnseen(Y), Y = allocateUnseen(100), set(Index, 99); });
}

void forgotten() {
  int *Index = zeros(1), *Other = zeros(1), *Spare = zeros(2);
  cycle([&](int *Y, int Count, bool) { startPut(Y, Count == 6 ? Index : Other); },
        [&](int *) {
          for (int I = 0; I < 10000; ++I)
            put<<<1, 1>>>(Spare, Other, I);
          set(Index, 9);
        });
}

alignas(4096) int Pages[2][1024];

void registered() {
  int *Index = zeros(1);
  OK(cudaHostRegister(Pages[0], 4096, cudaHostRegisterMapped));
  cycle([&](int *, int, bool) { startPut(untraced(&Pages[0][0]), Index); },
        [&](int *) {
          OK(cudaHostRegister(Pages[1], 4096, cudaHostRegisterMapped));
          set(Index, 1030);
        });
  REQUIRE(Pages[1][6] == 7);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(freed), SCENARIO(longer), SCENARIO(wider),
                                  SCENARIO(regrown), SCENARIO(forgotten),
                                  SCENARIO(registered)});
}
#endif
