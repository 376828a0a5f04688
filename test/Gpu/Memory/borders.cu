// A pointer on the border of two buffers may be the first's end, but not if the kernel also goes forward from it.
// RUN: %build -O2 -I%prefix/include %s -o %t
// RUN: %t backward 2>&1 | count 0
// RUN: not %t betweenRegions 2>&1 | FileCheck %s
// RUN: %if double %{ not %t betweenAllocations 2>&1 | FileCheck %s %}
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel difference(
// CHECK: read element -1 of X

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

KERNEL difference(int *Y, const int *X) { Y[GLOBAL_ID] = X[GLOBAL_ID - 1]; }

// No thread takes the branch, but a contract cannot know.
KERNEL fromEnd(int *Y, const int *End) {
  Y[GLOBAL_ID] = End[-1 - GLOBAL_ID];
  if (Y[GLOBAL_ID] == 7)
    Y[GLOBAL_ID] = End[GLOBAL_ID];
}

int *secondRegion() {
  int *Pool = zeros(64);
  gpubounds_region_add(Pool, 128, "first");
  gpubounds_region_add(Pool + 32, 128, "second");
  return Pool + 32;
}

void backward() {
  int *End = secondRegion();
  fromEnd<<<1, 32>>>(zeros(32), End);
  difference<<<1, opaque(1)>>>(zeros(1), End);
  finish();
}

void betweenRegions() { difference<<<1, opaque(32)>>>(zeros(32), secondRegion()); }

// Whole pages get no padding.
void betweenAllocations() {
  int *First = zeros(1 << 19), *Second = zeros(1 << 19);
  REQUIRE(Second == First + (1 << 19));
  difference<<<1, opaque(32)>>>(zeros(32), Second);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(backward), SCENARIO(betweenRegions), SCENARIO(betweenAllocations)});
}
