// An index that comes from data can be tested only by running it.
// REQUIRES: gpu
// RUN: %cuda -O2 %s -o %t %cudart
// RUN: %t 99
// RUN: not %t 100 2>&1 | FileCheck %s

#include <cstdlib>

__global__ void gather(const float *table, const int *index, float *out) {
  // CHECK: out-of-bounds read
  // CHECK-NEXT: gather.cu:[[@LINE+1]]
  *out = table[*index];
}

int main(int, char **argv) {
  float *table, *out;
  int *index;
  cudaMalloc(&table, 100 * sizeof(float));
  cudaMalloc(&out, sizeof(float));
  cudaMallocManaged(&index, sizeof(int));
  *index = std::atoi(argv[1]);
  gather<<<1, 1>>>(table, index, out);
  return cudaDeviceSynchronize();
}
