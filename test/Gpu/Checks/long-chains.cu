// An access at the end of a long chain is checked as exactly as any other.
// RUN: %build -O2 %s -o %t
// RUN: %t right 2>&1 | count 0
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t wrong 2>&1 | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:

#include "../Inputs/Helpers.h"

#define TEN(Step) Step Step Step Step Step Step Step Step Step Step

KERNEL steps(int *P, const int *Start) {
  P += *Start;
  TEN(TEN(TEN(TEN(++P; ++P;))))
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel steps(
  // CHECK-NEXT:   long-chains.cu:[[@LINE+2]]:
  // CHECK-NEXT:   element 20001 of P
  *P = 1;
}

KERNEL branches(int *P, const int *Start) {
  int Left = *Start + 150;
  TEN(TEN(if (Left-- > 0) ++P; if (Left-- > 0) ++P;))
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel branches(
  // CHECK-NEXT:   long-chains.cu:[[@LINE+2]]:
  // CHECK-NEXT:   element 151 of P
  *P = 2;
}

template <int Left> __device__ void descend(int *P) { descend<Left - 1>(P + 1); }
template <> __device__ void descend<0>(int *P) {
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel calls(
  // CHECK-NEXT:   long-chains.cu:[[@LINE+2]]:
  // CHECK:        element 301 of P
  *P = 3;
}

KERNEL calls(int *P, const int *Start) { descend<300>(P + *Start); }

/// Gives the last element, which a start of 0 leads to.
int run(void (*Kernel)(int *, const int *), int Last, int Start) {
  int *P = zeros(Last + 1);
  Kernel<<<1, 1>>>(P, slotWith(Start));
  return fetch(P + Last);
}

void right() {
  REQUIRE(run(steps, 20000, 0) == 1);
  REQUIRE(run(branches, 150, 0) == 2);
  REQUIRE(run(calls, 300, 0) == 3);
}

void wrong() {
  REQUIRE(run(steps, 20000, 1) == 0);
  REQUIRE(run(branches, 150, 1) == 0);
  REQUIRE(run(calls, 300, 1) == 0);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(wrong)});
}
