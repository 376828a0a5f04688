// The host passes p - offset, and the kernel adds the offset back. No step on the host can be seen.
// RUN: %build -O2 %s -o %t
// RUN: %t intoFreed 2>&1 | count 0
// RUN: %t intoHost 2>&1 | count 0
// RUN: not %t notBack 2>&1 | FileCheck %s
// RUN: not %t pastTheEnd 2>&1 | FileCheck %s
// CHECK: gpubounds: use-after-free write of 4 bytes in kernel put(

// RUN: %t stencils 2>&1 | count 0
// RUN: not %t stencilPastTheEnd 2>&1 | FileCheck %s --check-prefixes=STENCIL,HOME
// RUN: not %t unevenPointers 2>&1 | FileCheck %s --check-prefix=STENCIL
// RUN: %if double %{ not %t evenByChance 2>&1 | FileCheck %s --check-prefix=STENCIL %}
// STENCIL: gpubounds: out-of-bounds read of 4 bytes in kernel pick(
// HOME: element 1500 of Up, which has 1500 (0 bytes past the end)

#include "../Inputs/Helpers.h"

#include <algorithm>
#include <cstdint>

KERNEL put(int *Y, long Offset) { Y[Offset + threadIdx.x] = 1; }

void putThrough(int *Shifted, int *Y) {
  put<<<1, 4>>>(Shifted, (intptr_t(Y) - intptr_t(Shifted)) / 4);
  REQUIRE(fetch(Y + 3) == 1);
}

/// Gives the lower of two buffers, freed.
int *freedBefore(int *&Y) {
  int *Gone = zeros(1000);
  Y = zeros(1000);
  if (Y < Gone)
    std::swap(Y, Gone);
  OK(cudaFree(Gone));
  return Gone;
}

void intoFreed() {
  int *Y, *Gone = freedBefore(Y);
  putThrough(Gone + 10, Y);
}

void notBack() {
  int *Y, *Gone = freedBefore(Y);
  put<<<1, 4>>>(Gone + 10, opaque(0));
}

/// The last thread is one element past the buffer that the pointer may reach.
void pastTheEnd() {
  int *Y, *Gone = freedBefore(Y);
  put<<<1, 4>>>(Gone + 10, (intptr_t(Y + 997) - intptr_t(Gone + 10)) / 4);
}

void intoHost() {
  // The program's own data lies below every mapping.
  static int OnHost;
  putThrough(&OnHost, zeros(4));
}

KERNEL blur(int *Y, const int *Up, const int *Own, const int *Down, int Row, int Count, int Sign) {
  int I = GLOBAL_ID;
  if (I < Count)
    Y[I] = (I >= Row ? Up[Sign * I] : 0) + Own[Sign * I] + (I + Row < Count ? Down[Sign * I] : 0);
}

/// Three buffers in the order of their addresses. The middle one holds 1s.
std::vector<int *> neighbours(int Count) {
  std::vector<int *> All = {zeros(Count), zeros(Count), zeros(Count)};
  std::sort(All.begin(), All.end());
  std::vector<int> Ones(Count, 1);
  OK(cudaMemcpy(All[1], Ones.data(), Count * sizeof(int), cudaMemcpyHostToDevice));
  return All;
}

// Rows above and below lie in the neighbours.
void stencils() {
  for (int Count : {1 << 10, 1 << 19})
    for (int Sign : {1, -1}) {
      int *First = neighbours(Count)[1] + (Sign > 0 ? 0 : Count - 1), *Y = zeros(Count), Row = Count / 2 - 3;
      blur<<<Count / 256, 256>>>(Y, untraced(First - Sign * Row), First, untraced(First + Sign * Row), Row, Count, Sign);
      REQUIRE(fetch(Y) == 2 && fetch(Y + Count / 2) == 3 && fetch(Y + Count - 1) == 2);
    }
}

KERNEL pick(int *Y, const int *Up, const int *Own, const int *Down, int At) { *Y = Up[At] + *Own + *Down; }

void stencilPastTheEnd() {
  int *X = neighbours(1000)[1];
  pick<<<1, 1>>>(zeros(1), untraced(X - 500), X, X + 500, opaque(1500));
}

// The pointers are not evenly spaced, so this overruns the buffer before.
void unevenPointers() {
  int *X = neighbours(1000)[1];
  pick<<<1, 1>>>(zeros(1), untraced(X - 500), X, X + 499, opaque(500));
}

// A buffer's own start is not a shifted pointer, however the others lie.
void evenByChance() {
  int *First = zeros(1 << 19), *Second = zeros(1 << 20);
  REQUIRE(Second == First + (1 << 19));
  pick<<<1, 1>>>(zeros(1), First, Second, Second + (1 << 19), opaque(1 << 19));
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(intoFreed), SCENARIO(intoHost), SCENARIO(notBack), SCENARIO(pastTheEnd),
                                  SCENARIO(stencils), SCENARIO(stencilPastTheEnd), SCENARIO(unevenPointers),
                                  SCENARIO(evenByChance)});
}
