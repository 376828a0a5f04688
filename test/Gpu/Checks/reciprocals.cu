// A remainder by a reciprocal runs unchecked only if the reciprocal is right.
// RUN: %build -O2 %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=trace=1:solver=0 %t right 2>&1 \
// RUN:   | FileCheck %s --check-prefix=RIGHT --implicit-check-not=full
// RIGHT-COUNT-7: original
// RUN: not %t shortBuffer 2>&1 | FileCheck %s
// RUN: not %t tooSmall 2>&1 | FileCheck %s
// RUN: not %t tooLarge 2>&1 | FileCheck %s
// RUN: not %t otherShift 2>&1 | FileCheck %s
// RUN: not %t beyondItsReach 2>&1 | FileCheck %s
// CHECK: gpubounds: {{out-of-bounds|index-overflow}} write of 4 bytes in kernel mark(

#include "../Inputs/Helpers.h"

struct Divider {
  unsigned Reciprocal, Shift, Divisor;
};

KERNEL mark(int *Y, Divider By, unsigned First) {
  unsigned N = First + threadIdx.x;
  Y[N - ((__umulhi(N, By.Reciprocal) + N) >> By.Shift) * By.Divisor] = 1;
}

Divider dividerBy(unsigned Divisor) {
  unsigned Shift = 0;
  while (1ULL << Shift < Divisor)
    ++Shift;
  return {unsigned((((1ULL << Shift) - Divisor) << 32) / Divisor + 1), Shift, Divisor};
}

constexpr unsigned Last = (1U << 31) - 64;

void markWith(Divider By, unsigned First, unsigned Count = 7) {
  mark<<<1, 64>>>(zeros(Count), By, opaque(First));
  finish();
}

void right() {
  for (unsigned Divisor : {1, 2, 3, 7, 64, 65, 1000})
    markWith(dividerBy(Divisor), Last, Divisor);
}
void shortBuffer() { markWith(dividerBy(7), 0, 6); }
void tooSmall() {
  Divider By = dividerBy(7);
  --By.Reciprocal;
  markWith(By, 0);
}
void tooLarge() {
  Divider By = dividerBy(7);
  By.Reciprocal += 2;
  markWith(By, Last);
}
void otherShift() {
  Divider By = dividerBy(7);
  ++By.Shift;
  markWith(By, 0);
}
// The sum wraps.
void beyondItsReach() { markWith(dividerBy(7), -64); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(shortBuffer), SCENARIO(tooSmall),
                                  SCENARIO(tooLarge), SCENARIO(otherShift), SCENARIO(beyondItsReach)});
}
