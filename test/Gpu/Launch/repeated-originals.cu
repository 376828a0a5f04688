// After its first launch, an original goes straight to the driver. The program cannot tell.
// RUN: %build -O2 %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=trace=1 %t 2>&1 | FileCheck %s --implicit-check-not=gpubounds
// CHECK-COUNT-13: gpubounds-trace: original count(

#include "../Inputs/Helpers.h"

KERNEL count(int *Y, int N) {
  if (GLOBAL_ID < N)
    ++Y[GLOBAL_ID];
}

int main() {
  int N = 4, *Y = zeros(N);
  void *Values[] = {&Y, &N};
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  cudaLaunchConfig_t Config{1, 32, 0, Stream};
  for (int Round = 0; Round < 3; ++Round) {
    count<<<1, 32>>>(Y, N);
    OK(cudaLaunchKernelEx(&Config, count, Y, N));
    OK(cudaLaunchCooperativeKernel(count, 1, 32, Values, 0, Stream));
    // cudart gives the error, and keeps it through the next launch.
    REQUIRE(cudaLaunchKernel(count, 1, opaque(2048), Values, 0, Stream) != cudaSuccess);
  }
  count<<<1, 32>>>(Y, N);
  REQUIRE(cudaGetLastError() != cudaSuccess);
  finish();
  REQUIRE(fetch(Y + 3) == 10);
}
