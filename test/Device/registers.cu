// With many checks, ptxas is told not to trade registers for threads. The user's
// own word on that stands.
// RUN: %cuda -O2 --cuda-device-only -S %s -o - \
// RUN:   | grep -E '\.entry __gpubounds_residual|\.minnctapersm' | FileCheck %s

template <int Count>
__device__ __forceinline__ void scatter(const int *Index, float *Y) {
#pragma unroll
  for (int I = 0; I < Count; ++I)
    Y[Index[I]] = I, __syncthreads();
}

extern "C" {
// CHECK:      _few(
// CHECK-NEXT: _many(
// CHECK-NEXT: .minnctapersm 1
// CHECK:      _bounded(
// CHECK-NEXT: .minnctapersm 3
__global__ void few(const int *Index, float *Y) { scatter<4>(Index, Y); }
__global__ void many(const int *Index, float *Y) { scatter<20>(Index, Y); }
__global__ __launch_bounds__(128, 3) void bounded(const int *Index, float *Y) {
  scatter<20>(Index, Y);
}
}
