// A launch in which nothing is checked never counts as proved.
// RUN: %build -O2 -I%prefix/include %s -o %t
// RUN: %t unsupported 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: gpubounds summary: nothing was checked; 1 launch: 0 proved, 0 checked, 1 unchecked; the main reason, first met in onlyCalls(int*): none of its accesses can be checked
// RUN: %t optedOut 2>&1 | count 0
// RUN: %gpubounds run -- %t optedOut 2>&1 | FileCheck %s --check-prefix=OPTED
// OPTED: gpubounds summary: nothing was checked; 1 launch: 0 proved, 0 checked, 0 unchecked, 1 opted out
// RUN: %t partly 2>&1 | count 0
// RUN: %t 2>&1 | FileCheck %s --check-prefix=ALL
// ALL: gpubounds summary: 3 launches: 1 proved, 0 checked, 1 unchecked, 1 opted out; 1 had some unchecked accesses; the main

// A run with no launch still has its summary.
// RUN: env GPUBOUNDS_OPTIONS=summary=1 %t nothing 2>&1 | FileCheck %s --check-prefix=NOTHING
// NOTHING: gpubounds summary: 0 launches

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

__device__ __attribute__((weak, noinline)) void replaceable(int *Y) { *Y = 1; }
KERNEL onlyCalls(int *Y) { replaceable(Y); }
KERNEL alsoCalls(int *Y) { replaceable(Y), ++*Y; }
GPUBOUNDS_UNCHECKED KERNEL trusted(int *Y) { replaceable(Y), ++*Y; }

void unsupported() { onlyCalls<<<1, 1>>>(zeros(1)); }
void partly() { alsoCalls<<<1, 1>>>(zeros(1)); }
void optedOut() { trusted<<<1, 1>>>(zeros(1)); }
void nothing() {}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(unsupported), SCENARIO(partly), SCENARIO(optedOut), SCENARIO(nothing)});
}
