// A stand-in for ggml cuts a buffer into tensors. With views=1 each is bounded by itself.
// REQUIRES: gpu
// RUN: %clang -shared -fPIC %S/Inputs/ggml.cpp -o %t.so
// RUN: %build -O2 %s %t.so -o %t
// RUN: %gpubounds run %t over 2>&1 | count 0
// RUN: env GPUBOUNDS_OPTIONS=views=1 %gpubounds run %t 2>&1 | count 0
// RUN: env GPUBOUNDS_OPTIONS=views=1 not %gpubounds run %t over 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel set(
// CHECK:   the region 'keys', 40 bytes

#include "../Inputs/Helpers.h"

extern "C" void cut(void *Buffer, const char *const *Names, void **Starts, int Count);

KERNEL set(int *Y, int At) { Y[At] = 1; }

int main(int Count, char **) {
  const char *Names[] = {"", "keys", "values"};
  void *Starts[3];
  cut(zeros(1024), Names, Starts, 3);
  set<<<1, 1>>>(static_cast<int *>(Starts[1]), 8 + Count);
  finish();
}
