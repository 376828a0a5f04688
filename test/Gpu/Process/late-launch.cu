// A launch that comes after the summary is told of.
// RUN: %build -O2 %s -o %t && %t 2>&1 | FileCheck %s
// RUN: %gpubounds run %t 2>&1 | FileCheck %s
// CHECK: gpubounds summary: {{.*}}unchecked{{.*}} the program had begun to exit

#include "../Inputs/Helpers.h"

KERNEL set(int *Y) { Y[threadIdx.x] = 1; }
int *Y;

int main() {
  Y = zeros(1);
  atexit([] { set<<<1, 1>>>(Y); });
  set<<<1, 1>>>(Y);
}
