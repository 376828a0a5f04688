// A variant whose blocks may wait for each other keeps the occupancy of the
// machine code that it replaces, whatever ptxas would give the lifted original.
// REQUIRES: nvcc
// RUN: %toolkit/bin/nvcc -cubin -lineinfo -arch=sm_90 -maxrregcount=32 %s -o %t.cubin
// RUN: %lift --print=ptx %t.cubin k | FileCheck %s
// CHECK:      .entry __gpubounds_residual
// CHECK:      .maxnreg
// CHECK-SAME: {{ 32$}}

extern "C" __global__ void k(volatile int *Ready, const int *At, float *X) {
  float Held[60];
#pragma unroll
  for (int I = 0; I < 60; ++I)
    Held[I] = X[At[I]];
  while (!*Ready)
    ;
#pragma unroll
  for (int I = 0; I < 60; ++I)
    X[I * 7] = Held[I];
}
