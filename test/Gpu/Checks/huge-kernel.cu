// A kernel with so many checks that they are made without branches.
// RUN: %build -I%prefix/include -O2 %s -o %t
// RUN: %cuda -I%prefix/include -O2 --cuda-device-only -S %s -o - | grep __gpubounds_sink > %t.found
// RUN: env GPUBOUNDS_OPTIONS=trace=1 %t right 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=gpubounds:
// RIGHT: trace: residual huge(

// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t wrong 2>&1 | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: env GPUBOUNDS_OPTIONS=wait_ms=300 timeout 60 not %t spins 2>&1 | FileCheck %s --check-prefix=SPINS
// SPINS: gpubounds: out-of-bounds write of 4 bytes in kernel huge(
// RUN: echo 'out-of-bounds:^huge(' > %t.rules && env GPUBOUNDS_OPTIONS=suppressions=%t.rules %t suppressed 2>&1 | count 0

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

#define TEN(Step) Step Step Step Step Step Step Step Step Step Step

struct Indices {
  int First, Shared, Local, Skew, Last, Waits;
};

KERNEL huge(int *Y, const int *X, const Indices *At) {
  __shared__ int Tile[4];
  int Own[3] = {1, 2, 3}, Sum = 0;
  // CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel huge(
  // CHECK-NEXT:   huge-kernel.cu:[[@LINE+2]]:
  // CHECK-NEXT:   thread (0,0,0) of block (0,0,0) read element -1 of X
  Sum += X[At->First];
  TEN(TEN(Y[X[0]] += X[X[1]]; Sum += X[X[1]]; Sum -= Y[X[2]];))
  // CHECK:      gpubounds: out-of-bounds write
  // CHECK:        element 4 of Tile, which has 4
  Tile[At->Shared] = 5;
  __syncthreads();
  TEN(TEN(Sum += X[X[1]]; Sum -= X[X[1]];))
  // CHECK:      gpubounds: out-of-bounds read
  // CHECK:        element 3 of Own, which has 3
  Sum += Own[At->Local] + Tile[3];
  // CHECK:      gpubounds: misaligned read of 4 bytes
  Sum += *reinterpret_cast<const int *>(reinterpret_cast<const char *>(X) + At->Skew);
  // CHECK:      gpubounds: out-of-bounds write
  // CHECK:        element 3 of Y, which has 3
  Y[At->Last] = Sum;
  while (At->Waits && !static_cast<volatile int *>(Y)[2])
    ;
}

/// Gives Y[2], which must hold the sum.
int run(Indices At) {
  int *Y = zeros(3);
  huge<<<1, 1>>>(Y, holding({0, 3, 1, 7}), slotWith(At));
  REQUIRE(fetch(Y) == 700);
  return fetch(Y + 2);
}

void right() { REQUIRE(run({1, 3, 2, 12, 2}) == 3 + 700 + 3 + 5 + 7); }

void wrong() {
  // A skipped read gives zero, and the rest goes on.
  REQUIRE(run({-1, 3, 2, 12, 2}) == 700 + 3 + 5 + 7);
  run({1, 4, 2, 12, 2});
  REQUIRE(run({1, 3, 3, 12, 2}) == 3 + 700 + 5 + 7);
  REQUIRE(run({1, 3, 2, 2, 2}) == 3 + 700 + 3 + 5);
  REQUIRE(run({1, 3, 2, 12, 3}) == 0);
}

void suppressed() {
  int *Y = zeros(3), *X = holding({9, 0, 3, 1, 7}) + 1;
  gpubounds_region_add(X, 4 * sizeof(int), "all but the first");
  huge<<<1, 1>>>(Y, X, slotWith(Indices{-1, 3, 2, 12, 2}));
  REQUIRE(fetch(Y + 2) == 9 + 700 + 3 + 5 + 7);
}

// The kernel never ends, and so the driver answers no other thread.
void spins() { right(), run({1, 3, 2, 12, 3, 1}); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(wrong), SCENARIO(suppressed), SCENARIO(spins)});
}
