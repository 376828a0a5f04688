// Written out in full, this kernel's requirements would take 69 MB.
// RUN: rm -rf %t && mkdir %t
// RUN: %cuda -fplugin=%plugin -mllvm -gpubounds-log=%t --cuda-device-only -S %s -o %t.ptx
// RUN: cat %t/* | FileCheck %s
// CHECK: "P holds at least {{[^"]*}}(...)
// RUN: find %t -type f -size -10k | count 1

#define TEN(Step) Step Step Step Step Step Step Step Step Step Step

__global__ void doubling(int *P, unsigned N, unsigned M) {
  TEN(N = min(N, M) / 2 + N / 3; N = min(N, M) / 2 + N / 3;)
  P[N] = 1;
}
