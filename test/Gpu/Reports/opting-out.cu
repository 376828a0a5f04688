// Code can be left unchecked, and reports can be suppressed.
// RUN: rm -rf "%t dir" && mkdir "%t dir"
// RUN: printf '\357\273\277# mine\r\n\r\n[GPUBounds] # ours\r\n Kernel : listed # fast\r\nfun:listedHelper\302\240\rsrc: */other.cu\r\n' > "%t dir/list"
// RUN: %build -I%prefix/include -O2 -mllvm "-gpubounds-ignorelist=%t dir/list" -Rpass=gpubounds %s -o %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=REMARK
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=CHECK,SECOND --implicit-check-not=gpubounds:

// A suppressed report neither ends nor fails the program, and hides no other kernel's on its line.
// RUN: printf '\357\273\277# mine\r\n\r\n out-of-bounds:^first( # known\r\nuse-after-free:second' > "%t dir/one"
// RUN: env "GPUBOUNDS_OPTIONS=suppressions='%t dir/one'" not %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=ONE --implicit-check-not=gpubounds:
// ONE: gpubounds: out-of-bounds {{.*}} kernel second(
// ONE:   wrote element 6 of Y
// ONE: gpubounds: out-of-bounds {{.*}} kernel second(
// RUN: echo '*:opt*out.cu:' > %t.all
// RUN: env GPUBOUNDS_OPTIONS=suppressions=%t.all %t 2>&1 | count 0

// RUN: printf 'first\n\nleak:x\n' > %t.bad
// RUN: env GPUBOUNDS_OPTIONS=suppressions=%t.bad not %t 2>&1 | FileCheck %s --check-prefix=BAD
// BAD:      gpubounds: error: {{.*}}.bad:1: expected KIND:PATTERN
// BAD-NEXT: gpubounds: error: {{.*}}.bad:3: 'leak' is no kind of report
// BAD-NOT:  gpubounds
// RUN: env GPUBOUNDS_OPTIONS=suppressions=/no/file:exitcode=0 not %t 2>&1 | FileCheck %s --check-prefix=MISSING
// MISSING: gpubounds: error: /no/file: the suppressions cannot be read: No such file
// RUN: printf 'src:a\nkernal:b\n' > %t.list
// RUN: not %remarks -I%prefix/include -mllvm -gpubounds-ignorelist=%t.list %s 2>&1 | FileCheck %s --check-prefix=LIST
// LIST: error: gpubounds: {{.*}}.list:2: expected src:PATTERN

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

// REMARK-DAG: [[@LINE+1]]:{{.*}} unchecked: write {{.*}} marked GPUBOUNDS_UNCHECKED
GPUBOUNDS_UNCHECKED KERNEL marked(int *Y) { Y[4] = 1; }
// REMARK-DAG: [[@LINE+1]]:{{.*}} unchecked: write {{.*}} in the ignore list
template <class T> KERNEL listed(T *Y) { Y[4] = 1; }
// REMARK-DAG: [[@LINE+1]]:{{.*}} unchecked: atomic {{.*}} marked GPUBOUNDS_UNCHECKED
GPUBOUNDS_UNCHECKED __device__ void markedHelper(int *Y) { atomicAdd(Y + 4, 1); }
// REMARK-DAG: [[@LINE+1]]:{{.*}} unchecked: write {{.*}} in the ignore list
__device__ void listedHelper(int *Y) { Y[5] = 1; }
__device__ void elsewhere(int *Y);
__device__ void shared(int *Y) { Y[6] = 1; }

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel first(
// CHECK:   wrote element 6 of Y
KERNEL first(int *Y) { markedHelper(Y), listedHelper(Y), elsewhere(Y), shared(Y); }
// SECOND: gpubounds: out-of-bounds write of 4 bytes in kernel second(
KERNEL second(int *Y) {
  shared(Y);
  Y[7] = 1;
}

int main() {
  int *Y = zeros(4);
  marked<<<1, 1>>>(Y), listed<<<1, 1>>>(Y), first<<<1, 1>>>(Y);
  finish();
  second<<<1, 1>>>(Y);
  finish();
}

#line 1 "lib/other.cu"
__device__ void elsewhere(int *Y) { Y[8] = 1; }
