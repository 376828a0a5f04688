// The variant that usually runs has its original's occupancy. The user's own limits stand.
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
// CHECK-NEXT: .maxnreg 32
// CHECK-NEXT: full_{{[0-9]+}}_few(
// CHECK-NEXT: .maxntid 1024
// CHECK-NEXT: residual_{{[0-9]+}}_many(
// CHECK-NEXT: .maxnreg 32
// CHECK-NEXT: full_{{[0-9]+}}_many(
// CHECK-NEXT: .maxntid 1024
// CHECK-NEXT: .minnctapersm 1
// CHECK-NEXT: residual_{{[0-9]+}}_bounded(
// CHECK-NEXT: .maxntid 128
// CHECK-NEXT: .minnctapersm 3
// Two blocks of 384 threads fit with up to 80 registers.
// CHECK:      full_{{[0-9]+}}_wide(
// CHECK-NEXT: .maxnreg 80
// A huge original is not assembled for its count.
// CHECK:      residual_{{[0-9]+}}_huge(
// CHECK-NEXT: full_{{[0-9]+}}_huge(
// A kernel that may wait for other blocks, or signal to them, keeps its original's registers.
// CHECK:      residual_{{[0-9]+}}_spins(
// CHECK-NEXT: .maxnreg 32
// CHECK:      residual_{{[0-9]+}}_spinsInPtx(
// CHECK-NEXT: .maxnreg 32
// CHECK:      residual_{{[0-9]+}}_signals(
// CHECK-NEXT: .maxnreg 32
// CHECK:      residual_{{[0-9]+}}_split(
// CHECK-NEXT: .maxnreg 32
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
__global__ void spins(const int *Index, volatile int *Flags) {
  while (!Flags[*Index])
    ;
}
__global__ void spinsInPtx(const int *Index, int *Flags) {
  asm volatile("{ .reg .pred p; .reg .u32 v; AGAIN: ld.acquire.gpu.u32 v, [%0]; setp.eq.u32 p, v, 0; @p bra AGAIN; }" ::"l"(Flags));
  Flags[*Index] = 1;
}
__global__ void signals(const int *Index, volatile int *Flags) { Flags[*Index] = 1; }
__global__ void split(const int *Index, float *Y) { Y[Index[threadIdx.x]] = 1; }
}
