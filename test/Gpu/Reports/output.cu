// Where reports go, their JSON, stacks, the summary, and how the process ends.
// RUN: rm -rf %t.dir && mkdir -p '%t.dir/a b'
// RUN: %plain_build -O2 -g -c %s -DCALLER -o %t.caller.o
// RUN: %build -O2 -g %s %t.caller.o -o %t

// RUN: env GPUBOUNDS_OPTIONS="log_path='%t.dir/a b/log':json_path=%t.dir/out:summary=1" not %t 2>&1 | count 0
// RUN: sh -c 'cat "$0"/a\ b/log.[0-9]*' %t.dir | FileCheck %s --check-prefixes=TEXT,SUMMARY
// RUN: %python %S/../Inputs/check_json.py %t.dir

// The chain of lines ends with its file, so an allocation gets a stack unasked.
// TEXT:      gpubounds: out-of-bounds write of 4 bytes in kernel put(
// TEXT:        Y: 16 bytes on device 0, allocated at {{.*}}output.cu:[[@LINE+39]]
// TEXT-NEXT:     #0 allocate() at {{.*}}output.cu:[[@LINE+38]]
// TEXT-NEXT:     #1 main at {{.*}}output.cu:[[@LINE+28]]
// TEXT-NEXT:   launched at
// STACK-NEXT:    #0 work(int*) at {{.*}}output.cu:
// STACK-NEXT:    #1 main at {{.*}}output.cu:[[@LINE+26]]
// SUMMARY-NEXT: gpubounds summary: 3 launches
// SUMMARY-NEXT:   launches: 2 original, 1 residual, 0 full, 0 unchecked, 0 foreign
// SUMMARY-NEXT:   accesses in the code of 2 kernels: 0 proved, 2 proved-at-launch, 1 checked, 0 unchecked
// RUN: env GPUBOUNDS_OPTIONS=stack_depth=8 not %t 2>&1 | FileCheck %s --check-prefixes=TEXT,STACK

// RUN: env GPUBOUNDS_OPTIONS=log_path=%t.dir/missing/log not %t 2>&1 | FileCheck %s --check-prefix=UNWRITABLE
// UNWRITABLE: warning: reports go to stderr, as {{.*}}missing/log.{{[0-9]+}} cannot be written: No such file
// UNWRITABLE-NEXT: gpubounds: out-of-bounds
// RUN: cd %t.dir && env GPUBOUNDS_OPTIONS=log_path=stdout not %t | FileCheck %s --check-prefix=TEXT
// RUN: env GPUBOUNDS_OPTIONS='log_path=/dev/null;json_path=stdout' not %t 2>&1 | FileCheck %s --check-prefix=STREAM
// STREAM: {{^}}{"version":1,{{.*}}"kind":"out-of-bounds"
// STREAM-NOT: {{^==}}
// RUN: env GPUBOUNDS_OPTIONS=abort_on_error=1 not --crash %t 2>&1 | FileCheck %s --check-prefix=TEXT
// RUN: env GPUBOUNDS_OPTIONS=abort_on_error=1:halt_on_error=0 not --crash %t 2>&1 \
// RUN:   | FileCheck %s --check-prefixes=TEXT,GOES-ON
// GOES-ON: the end

#include "../Inputs/Helpers.h"

int *allocate();
void work(int *Y);

#ifdef CALLER
int main() {
  int *Y = allocate();
  work(Y);
  fputs("the end\n", stderr);
}
#else
KERNEL clear(int *Y) { *Y = 0; }
KERNEL put(int *Y, const int *Index) { Y[*Index] = 1; } // "é\ and a tab:	.

int *allocate() {
  int *Y; OK(cudaMalloc(&Y, 16));
  return Y;
}

void work(int *Y) {
  clear<<<1, 1>>>(Y);
  clear<<<1, 1>>>(Y);
  put<<<1, 1>>>(Y, holding({4}));
  finish();
}
#endif

// A full disk swallows no report.
// RUN: env GPUBOUNDS_OPTIONS=log_path=/dev/full not %t 2>&1 | FileCheck %s --check-prefix=FULL
// FULL: reports go to stderr, {{.*}}No space left
// FULL: gpubounds: out-of-bounds write
