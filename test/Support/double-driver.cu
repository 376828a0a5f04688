// The double fails, and answers pointer queries, as the driver does.
// RUN: %double_clang %s -O2 -o %t
// RUN: env CUDA_DOUBLE_DEVICES=2 %t 2>&1 | FileCheck %s

#include <cstdio>
#include <cuda.h>

__device__ int Value = 3;

__global__ void store(int *P) { *P = ++Value; }
__global__ void trap() { __trap(); }
__global__ __launch_bounds__(64) void bounded() {}
__device__ __noinline__ void opaque() { asm volatile("pmevent 1;"); }
__global__ void unsupported() { opaque(); }

void status(const char *Step) {
  cudaError_t Error = cudaDeviceSynchronize();
  printf("%s: %s\n", Step,
         cudaGetErrorName(Error ? Error : cudaGetLastError()));
}

void describe(const char *Step, const void *Pointer) {
  size_t Size;
  int Device;
  CUpointer_attribute Keys[] = {CU_POINTER_ATTRIBUTE_RANGE_SIZE,
                                CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL};
  void *Outputs[] = {&Size, &Device};
  cuPointerGetAttributes(2, Keys, Outputs, CUdeviceptr(Pointer));
  printf("%s: %zu bytes on %d\n", Step, Size, Device);
}

int main() {
  setbuf(stdout, nullptr);
  char *A, *B, *Again;
  cudaMalloc(&A, 100);
  cudaMalloc(&B, 512);
  describe("last", A + 99);  // CHECK: last: 100 bytes on 0
  describe("past", A + 100); // CHECK-NEXT: past: 0 bytes
  cudaFree(A);
  describe("freed", A); // CHECK-NEXT: freed: 0 bytes
  cudaMalloc(&Again, 8);
  printf("%td %td\n", B - A, Again - A); // CHECK-NEXT: 512 0
  cudaMalloc(&A, 1ull << 45);
  status("huge"); // CHECK-NEXT: huge: cudaErrorMemoryAllocation

  bounded<<<1, 65>>>();
  status("bounds"); // CHECK-NEXT: bounds: cudaErrorInvalidValue
  bounded<<<0, 1>>>();
  status("empty"); // CHECK-NEXT: empty: cudaErrorInvalidConfiguration
  bounded<<<1, 1, 49153>>>();
  status("shared"); // CHECK-NEXT: shared: cudaErrorInvalidValue

  store<<<1, 1>>>(nullptr);
  status("wild");  // CHECK-NEXT: wild: cudaErrorIllegalAddress
  status("again"); // CHECK-NEXT: again: cudaErrorIllegalAddress

  cudaSetDevice(1);
  void *Symbol;
  cudaGetSymbolAddress(&Symbol, Value);
  describe("symbol", Symbol); // CHECK-NEXT: symbol: 4 bytes on 1
  trap<<<1, 1>>>();
  status("trap"); // CHECK-NEXT: trap: cudaErrorLaunchFailure

  cudaSetDevice(0);
  unsigned long long Before, After;
  cuCtxGetId(nullptr, &Before);
  cudaDeviceReset();
  int *Pinned;
  cudaMallocHost(&Pinned, sizeof(int));
  cuCtxGetId(nullptr, &After);
  store<<<1, 1>>>(Pinned);
  status("reset");                             // CHECK-NEXT: reset: cudaSuccess
  printf("%d %d\n", *Pinned, Before != After); // CHECK-NEXT: 4 1

  unsupported<<<1, 1>>>();
  status("assembly");
  // CHECK-NEXT: cannot run _Z11unsupportedv: {{.*}} assembly 'pmevent 1;'
  // CHECK-NEXT: assembly: cudaErrorNotSupported
}
