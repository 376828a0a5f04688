// Needs no GPU, and fails if any launch that the comment allows could fault.
// RUN: %verify %s | FileCheck %s

// gpubounds: y holds n floats, n > 0, grid is (n+255)/256, block is 256
__global__ void scale(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < n)
    y[i] *= 2.0f;
}

// CHECK: kernel scale(float*, int): proved
// CHECK-NEXT: needs: y holds at least n floats
