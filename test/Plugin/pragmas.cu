// A pragma that cannot be followed gets the original's warning, and none for the variants.
// RUN: %cuda -O2 --cuda-device-only -S %s -o /dev/null 2>&1 | FileCheck %s --implicit-check-not=warning:

// CHECK: pragmas.cu:[[@LINE+3]]:{{.*}} warning: loop not unrolled
__global__ void scan(const int *Index, int *Y, int Width) {
#pragma unroll
  for (int I = 1; I <= Width; I *= 2)
    Y[Index[I]] += __shfl_up_sync(~0u, Y[I], I);
}
