// Wrong frees, copies and fills, and arguments that lead to no live buffer.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

__device__ int Symbol[4];

#define FAILS(Call) (REQUIRE((Call) == cudaErrorInvalidValue), cudaGetLastError())

void frees() {
  int *A = zeros(8), *Large = zeros(32 << 20), *Pinned, *Pooled, OnStack;
  // CHECK:      gpubounds: invalid-free of 0x{{[0-9a-f]+}} in cudaFree
  // CHECK-NEXT:   called at {{.*}}host-calls.cu:[[@LINE+2]]
  // CHECK:        points at byte 4 of 32 bytes on device 0
  FAILS(cudaFree(A + 1));
  // CHECK:      gpubounds: invalid-free {{.*}} in cudaFreeHost
  // CHECK:        free this memory with cudaFree
  FAILS(cudaFreeHost(A));
  // CHECK:      gpubounds: invalid-free
  // CHECK:        ordinary host memory
  FAILS(cudaFree(&OnStack));
  OK(cudaFree(A));
  zeros(8);
  // CHECK:      gpubounds: double-free {{.*}} in cudaFree
  // CHECK-NEXT:   called at {{.*}}host-calls.cu:[[@LINE+3]]
  // CHECK:        32 bytes on device 0, allocated at {{.*}}host-calls.cu:[[@LINE-15]]
  // CHECK-NEXT:   freed by cudaFree at {{.*}}host-calls.cu:[[@LINE-5]]
  FAILS(cudaFree(A));
  // CHECK:      gpubounds: double-free
  // CHECK:        134217728 bytes
  OK(cudaFree(Large));
  FAILS(cudaFree(Large));
  // CHECK:      gpubounds: double-free {{.*}} in cudaFreeHost
  OK(cudaMallocHost(&Pinned, 64));
  OK(cudaFreeHost(Pinned));
  FAILS(cudaFreeHost(Pinned));
  // CHECK:      gpubounds: double-free {{.*}} in cudaFreeAsync
  OK(cudaMallocAsync(&Pooled, 64, nullptr));
  OK(cudaFreeAsync(Pooled, nullptr));
  FAILS(cudaFreeAsync(Pooled, nullptr));
  // CHECK:      gpubounds: use-after-free read of 4 bytes in cudaMemcpy
  FAILS(cudaMemcpy(&OnStack, A, 4, cudaMemcpyDeviceToHost));
}

void transfers() {
  int *A = zeros(100), *Whole = zeros(1 << 19), Host[200] = {1};
  OK(cudaMemcpy(A + 100, Host, 0, cudaMemcpyHostToDevice));
  OK(cudaMemcpy2D(A, 60, Host, 40, 40, 7, cudaMemcpyHostToDevice));
  OK(cudaMemset(A, 0, 400));
  // This would land in the padding.
  // CHECK:      gpubounds: out-of-bounds write of 404 bytes in cudaMemcpy
  // CHECK-NEXT:   called at {{.*}}host-calls.cu:[[@LINE+2]]
  // CHECK-NEXT:   it writes bytes 0 to 403 of the destination's buffer, which has 400 (it runs 4 bytes over the end)
  FAILS(cudaMemcpy(A, Host, 404, cudaMemcpyHostToDevice));
  REQUIRE(fetch(A) == 0);
  // CHECK:      gpubounds: out-of-bounds read of 8 bytes in cudaMemcpyAsync
  FAILS(cudaMemcpyAsync(Host, A + 99, 8, cudaMemcpyDefault));
  // CHECK:      gpubounds: out-of-bounds write of 8 bytes in cudaMemset
  FAILS(cudaMemset(Whole + (1 << 19) - 1, 0, 8));
  // CHECK:      gpubounds: out-of-bounds write of 404 bytes in cudaMemcpy2D
  FAILS(cudaMemcpy2D(A, 60, Host, 44, 44, 7, cudaMemcpyHostToDevice));
  // CHECK:      gpubounds: out-of-bounds write of 16 bytes in cudaMemcpyToSymbol
  // CHECK:        it writes bytes 4 to 19 of the destination's buffer, which has 16
  FAILS(cudaMemcpyToSymbol(Symbol, Host, 16, 4));
  // CHECK:      gpubounds: host-pointer write of 4 bytes in cudaMemset
  FAILS(cudaMemset(Host, 0, 4));
}

// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel stale(
// CHECK-NEXT:   host-calls.cu:[[@LINE+4]]:
// CHECK-NEXT:   used element 1 of Y, which was freed
// CHECK-NEXT:   Y: points at byte 4 of 32 bytes on device 0, allocated at
// CHECK-NEXT:   freed by cudaFree at
KERNEL stale(int *Y) { Y[1] = 1; }
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel afterStreamFree(
// CHECK:        freed by cudaFreeAsync at
KERNEL afterStreamFree(int *Y) { *Y = 1; }
// CHECK:      gpubounds: null-pointer write of 4 bytes in kernel unallocated(
// CHECK:        earlier, cudaMalloc of 35184372088832 bytes failed at {{.*}}host-calls.cu:{{[0-9]+}} with CUDA_ERROR_OUT_OF_MEMORY
KERNEL unallocated(int *Y) { *Y = 1; }
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel afterReset(
// CHECK:        freed by cudaDeviceReset at
KERNEL afterReset(int *Y) { *Y = 1; }

void arguments() {
  int *Y = zeros(8);
  stale<<<1, 1>>>(Y + 1);
  OK(cudaFree(Y));
  zeros(8);
  stale<<<1, 1>>>(Y + 1);
  finish();
  OK(cudaMallocAsync(&Y, 32, nullptr));
  afterStreamFree<<<1, 1>>>(Y);
  OK(cudaFreeAsync(Y, nullptr));
  finish();
  afterStreamFree<<<1, 1>>>(Y);
  finish();
  Y = nullptr;
  REQUIRE(cudaMalloc(&Y, opaque(size_t(1) << 45)) == cudaErrorMemoryAllocation);
  cudaGetLastError();
  unallocated<<<1, 1>>>(Y + 100000);
  finish();
  Y = zeros(16 << 20) + (8 << 20);
  OK(cudaDeviceReset());
  afterReset<<<1, 1>>>(Y);
  finish();
  // Many programs do this, and it is harmless.
  FAILS(cudaFree(Y - (8 << 20)));
}

// CHECK: reached the end
int main() {
  frees();
  transfers();
  arguments();
  fputs("reached the end\n", stderr);
}
