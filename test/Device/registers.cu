// A variant with many checks has its original's occupancy. The user's own limits stand.
// RUN: %cuda -O2 --cuda-device-only -S %s -o - \
// RUN:   | sed -n '/\.entry __gpubounds/,$p' | grep -E '\.(entry|maxntid|minnctapersm|maxnreg)' \
// RUN:   | FileCheck %s

template <int Count>
__device__ __forceinline__ void scatter(const int *Index, float *Y) {
#pragma unroll
  for (int I = 0; I < Count; ++I)
    Y[Index[I]] = I, __syncthreads();
}

#define TEN(Step) Step Step Step Step Step Step Step Step Step Step

extern "C" {
// CHECK:      residual_{{[0-9]+}}_few(
// CHECK-NEXT: .maxntid 1024
// CHECK-NEXT: full_{{[0-9]+}}_few(
// CHECK-NEXT: .maxntid 1024
// CHECK-NEXT: residual_{{[0-9]+}}_many(
// CHECK-NEXT: .maxnreg 64
// CHECK-NEXT: full_{{[0-9]+}}_many(
// CHECK-NEXT: .maxntid 1024
// CHECK-NEXT: .minnctapersm 1
// CHECK-NEXT: residual_{{[0-9]+}}_bounded(
// CHECK-NEXT: .maxntid 128
// CHECK-NEXT: .minnctapersm 3
// Two blocks of 384 threads fit with up to 80 registers.
// CHECK:      residual_{{[0-9]+}}_wide(
// CHECK-NEXT: .maxnreg 80
// A huge original is not assembled for its count.
// CHECK:      residual_{{[0-9]+}}_huge(
// CHECK-NEXT: full_{{[0-9]+}}_huge(
__global__ void few(const int *Index, float *Y) { scatter<4>(Index, Y); }
__global__ void many(const int *Index, float *Y) { scatter<20>(Index, Y); }
__global__ __launch_bounds__(128, 3) void bounded(const int *Index, float *Y) {
  scatter<20>(Index, Y);
}
__global__ __launch_bounds__(384) void wide(const int *Index, float *Y) {
  scatter<20>(Index, Y);
}
__global__ void huge(const int *Index, float *Y, unsigned Seed) {
  scatter<20>(Index, Y);
  TEN(TEN(TEN(TEN(Seed = Seed * 3 ^ Seed >> 7;))))
  *Y = Seed;
}
}
