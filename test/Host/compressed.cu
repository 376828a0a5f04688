// fatbinary compresses GPU code under -g, which must not hide the kernels' descriptors.
// RUN: %cuda -g -c %s -o %t.o 2>&1 | FileCheck %s --implicit-check-not=unchecked
// RUN: %cuda -g -Xcuda-fatbinary --compress-mode=speed -c %s -o %t.lz4.o 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=unchecked

// CHECK: warning: gpubounds: out-of-bounds: write of 4 bytes in kernel fill(int*)
__global__ void fill(int *Y) { Y[threadIdx.x] = 1; }

int main() {
  int *Y;
  cudaMalloc(&Y, 4 * sizeof(int));
  fill<<<1, 5>>>(Y);
}
