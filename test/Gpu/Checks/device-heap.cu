// Blocks from malloc and new in device code.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

__device__ int *Kept;

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel direct(
// CHECK-NEXT:   device-heap.cu:[[@LINE+5]]:
// CHECK-NEXT:   wrote element 10 of a block from malloc, which has 10
// CHECK-NEXT:   40 bytes of the device heap
KERNEL direct(int Count, int I) {
  volatile int *Block = new int[Count];
  Block[I] = 1;
  delete[] Block;
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel sharedByBlock(
// CHECK:        thread (8,0,0) of block (0,0,0) wrote element 8 of {{.*}}, which has 8
KERNEL sharedByBlock(int Count) {
  __shared__ int *Block;
  if (!threadIdx.x)
    Block = static_cast<int *>(malloc(Count * sizeof(int)));
  __syncthreads();
  Block[threadIdx.x] = 1;
  __syncthreads();
  if (!threadIdx.x)
    free(Block);
}

// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel afterFree(
KERNEL afterFree(int I) {
  volatile int *Block = static_cast<int *>(malloc(16));
  free(const_cast<int *>(Block));
  Block[I] = 1;
}

// CHECK:      gpubounds: null-pointer write of 4 bytes in kernel exhausted(
// CHECK:        raise cudaLimitMallocHeapSize
KERNEL exhausted(size_t Bytes) { *static_cast<volatile int *>(malloc(Bytes)) = 1; }

void inOneKernel() {
  direct<<<1, 1>>>(10, 9);
  sharedByBlock<<<1, 8>>>(8);
  finish();
  direct<<<1, 1>>>(10, opaque(10));
  finish();
  sharedByBlock<<<1, 9>>>(opaque(8));
  finish();
  afterFree<<<1, 1>>>(0);
  finish();
  exhausted<<<1, 1>>>(opaque(size_t(1) << 30));
  finish();
}

KERNEL make(int Count) { Kept = static_cast<int *>(malloc(Count * sizeof(int))); }
KERNEL use(int I) { Kept[I] = 1; }
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel overrun(
KERNEL overrun(int I) { Kept[I] = 1; }
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel stale(
KERNEL stale() { *Kept = 1; }
// CHECK:      gpubounds: double-free in kernel drop(
KERNEL drop() { free(Kept); }

void acrossKernels() {
  // The address comes back with another size.
  for (int Count : {4, 12, 8, 600}) {
    make<<<1, 1>>>(Count);
    use<<<1, 1>>>(Count - 1);
    drop<<<1, 1>>>();
  }
  make<<<1, 1>>>(4);
  overrun<<<1, 1>>>(4);
  drop<<<1, 1>>>();
  stale<<<1, 1>>>();
  drop<<<1, 1>>>();
  finish();
}

// CHECK: reached the end
int main() {
  inOneKernel();
  acrossKernels();
  fputs("reached the end\n", stderr);
}
