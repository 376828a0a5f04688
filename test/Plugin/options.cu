// RUN: not %remarks -mllvm -gpubounds-budgte=1 %s 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// UNKNOWN: Unknown command line argument '-gpubounds-budgte=1'
// UNKNOWN: Did you mean '--gpubounds-budget=1'

// RUN: not %remarks -mllvm -gpubounds-budget=lots %s 2>&1 | FileCheck %s --check-prefix=MALFORMED
// MALFORMED: gpubounds-budget option: 'lots'

// RUN: %remarks -mllvm -gpubounds-budget=0 %s 2>&1 | FileCheck %s --check-prefix=NO-BUDGET
// NO-BUDGET: remark: gpubounds: checked: {{.*}}budget ran out

// Without a flag the plugin is silent, and quotes the source for its reports.
// RUN: %cuda -Wall -Werror -c %s -o %t.o 2>&1 | count 0
// RUN: grep -q 'a trade secret' %t.o
// RUN: %cuda -mllvm -gpubounds-source-lines=0 -c %s -o %t.o
// RUN: not grep -q 'a trade secret' %t.o

// RUN: rm -rf %t && mkdir %t && cp %plugin %t
// RUN: not %plain_cuda -fpass-plugin=%t/gpubounds.so -c %s -o %t.o 2>&1 | FileCheck %s --check-prefix=ALONE
// ALONE: error: gpubounds: {{.*}}beside its gpubounds folder

__global__ void fill(int *Y) {
  Y[threadIdx.x] = /* a trade secret */ 1;
}
