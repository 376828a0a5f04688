// A variant keeps the cheap instructions that the original has.
// RUN: %cuda -O2 --cuda-device-only -S %s -o - \
// RUN:   | FileCheck %s --implicit-check-not=membar --implicit-check-not=fence

// With a fence anywhere, ptxas would make the atomic wait for its result.
// CHECK:       .weak .entry __gpubounds_residual
// CHECK-NOT:   ld.global.b32
// CHECK:       ld.global.nc.b32
// CHECK:       st.release.sys

// Older GPUs need the fence.
// RUN: %cuda --no-cuda-gpu-arch=all --cuda-gpu-arch=sm_60 --no-cuda-version-check \
// RUN:   -O2 --cuda-device-only -S %s -o - | FileCheck %s --check-prefix=OLD
// OLD: membar.sys

__global__ void count(const int *__restrict__ Index, float *__restrict__ Y) {
  atomicAdd(&Y[Index[threadIdx.x]], 1);
}
