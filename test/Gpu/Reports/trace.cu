// The trace says why a launch needs the full variant.
// RUN: %build -O2 %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=trace=1:solver=0 %t 2>&1 | FileCheck %s --match-full-lines

// RUN: rm -rf %t.queries
// RUN: env GPUBOUNDS_OPTIONS=solver_wait=1:cache_mb=0:dump_dir=%t.queries %t tooShort
// RUN: cat %t.queries/launch.*.smt2 | grep -x '(check-sat)'
// RUN: env GPUBOUNDS_OPTIONS=dump_dir=%s/queries not %t 2>&1 | grep 'dump_dir: .*: Not a directory'

#include "../Inputs/Helpers.h"

// No contract knows what the flags hold.
KERNEL fill(int *y, const int *flags, int n) {
  if (GLOBAL_ID < n && *flags)
    y[GLOBAL_ID] = 1;
}

KERNEL wide(char *bytes, const int *flags) {
  if (*flags)
    *(int4 *)bytes = {};
}

KERNEL scatter(int *y, const int *index, int a, int b) { y[index[threadIdx.x]] = threadIdx.x ? a * b : 0; }

// CHECK: gpubounds-trace: original fill(int*, int const*, int)
void fits() { fill<<<4, 32>>>(zeros(100), zeros(1), opaque(100)); }

// The second launch repeats the first.
// CHECK-COUNT-2: gpubounds-trace: full fill(int*, int const*, int): {{.*}}trace.cu:15:{{[0-9]+}} needs y holds at least n ints{{.*}}; {{.*}}n = 101{{.*}}
void tooShort() {
  int *y = zeros(100), *flags = zeros(1);
  for (int round = 0; round < opaque(2); ++round)
    fill<<<4, 32>>>(y, flags, opaque(101));
}

// CHECK-NEXT: gpubounds-trace: full fill({{.*}}bytes of y = 0 (by the rule 'base'){{.*}}
void atTheEnd() { fill<<<4, 32>>>(zeros(100) + opaque(100), zeros(1), opaque(1)); }

// CHECK-NEXT: gpubounds-trace: full wide(char*, int const*): needs bytes is aligned to 16 bytes; bytes = 0x{{[0-9a-f]+}}4
void misaligned() { wide<<<1, 1>>>(zeros<char>(64) + opaque(4), zeros(1)); }

// The product is no index, and so the contract says nothing of it.
// CHECK-NEXT: gpubounds-trace: residual scatter(int*, int const*, int, int)
void unrelated() { scatter<<<1, 1>>>(zeros(1), zeros(1), opaque(1 << 20), opaque(1 << 20)); }

int main(int, char **Arguments) {
  runScenarios(Arguments, {SCENARIO(fits), SCENARIO(tooShort), SCENARIO(atTheEnd), SCENARIO(misaligned),
                           SCENARIO(unrelated)});
  finish();
}
