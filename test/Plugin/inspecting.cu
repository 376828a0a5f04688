// What the prover was given and what it asked can be read again.
// RUN: rm -rf %t && %remarks -O2 -mllvm -gpubounds-dump=%t/dump -mllvm -gpubounds-stats %s 2> %t.log
// RUN: FileCheck %s --check-prefix=STATS < %t.log
// STATS-DAG: 2 gpubounds {{ *}}- Accesses proved at launch
// STATS-DAG: 1 gpubounds {{ *}}- Variants of kernels
// STATS-DAG: gpubounds-solver {{ *}}- Queries that have no solution

// RUN: %opt -passes='print<gpubounds-contract>' -disable-output %t/dump/inspecting.sm_*._Z5scalePfi.ll 2>&1 \
// RUN:   | FileCheck %s --check-prefix=COPY
// COPY: kernel _Z5scalePfi:
// COPY: needs y holds at least n floats

// RUN: cat %t/dump/inspecting.sm_*._Z5scalePfi.*.smt2 | FileCheck %s --check-prefix=QUERY
// QUERY: ; unsat
// QUERY: (assert
// QUERY: (check-sat)

// RUN: %remarks -mllvm -gpubounds-dump=%s/dump %s 2>&1 | FileCheck %s --check-prefix=NOWHERE
// NOWHERE: gpubounds: warning: no dump is written: {{.*}}inspecting.cu/dump: Not a directory
// NOWHERE: remark: gpubounds: proved-at-launch

__global__ void scale(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] *= 2;
}
