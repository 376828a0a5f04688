// In a sum of integers, a parameter is the pointer only if it lies in a buffer.
// RUN: %build -O2 %s -o %t
// RUN: %t right 2>&1 | FileCheck %s --allow-empty --check-prefix=RIGHT
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t wrong 2>&1 | FileCheck %s
// RIGHT-NOT: gpubounds:

#include "../Inputs/Helpers.h"

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel store(
// CHECK: gpubounds: null-pointer write of 4 bytes in kernel second(
// CHECK: gpubounds: null-pointer write of 4 bytes in kernel narrow(
// CHECK: gpubounds: null-pointer write of 4 bytes in kernel strided(
// CHECK: gpubounds: null-pointer write of 4 bytes in kernel either(
KERNEL either(size_t Address, int *Other, unsigned Index) {
  (Index ? reinterpret_cast<int *>(Address) : Other)[Index] = 11;
}
KERNEL strided(size_t Address, unsigned Row, size_t Width) {
  *reinterpret_cast<int *>((Address & -4) + Row * Width * sizeof(int)) = 10;
}
KERNEL narrow(size_t Address, unsigned Index) {
  *reinterpret_cast<int *>((Address + Index * sizeof(int)) & -4) = 9;
}
KERNEL second(const size_t *Words, size_t Added) {
  *reinterpret_cast<int *>(*Words * sizeof(int) + Added) = 8;
}
KERNEL store(const size_t *Words, size_t Added) {
  *reinterpret_cast<int *>(*Words * sizeof(int) + Added) = 7;
}

void right() {
  int *Y = zeros(4);
  for (size_t Bytes : {0, 8}) {
    store<<<1, 1>>>(holding<size_t>({size_t(Y) / sizeof(int)}), Bytes);
    REQUIRE(fetch(Y + Bytes / sizeof(int)) == 7);
  }
  strided<<<1, 1>>>(4, 1, size_t(Y) / sizeof(int));
  REQUIRE(fetch(Y + 1) == 10);
}

void wrong() {
  store<<<1, 1>>>(holding<size_t>({4}), size_t(zeros(4)));
  finish();
  second<<<1, 1>>>(holding<size_t>({4}), 0);
  finish();
  narrow<<<1, 1>>>(0, 3000000000);
  finish();
  strided<<<1, 1>>>(0, 3000000000, 1000);
  finish();
  either<<<1, 1>>>(0, zeros(1), 3000000000);
  finish();
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(wrong)});
}
