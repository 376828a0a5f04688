// What needs kernels that really run beside the host and each other.
// REQUIRES: gpu
// RUN: %build -O2 -isystem %toolkit/include/cccl %s -o %t

// RUN: env GPUBOUNDS_OPTIONS=wait_ms=300 timeout 60 not %t spins 2>&1 | FileCheck %s --check-prefix=SPINS
// SPINS: gpubounds: out-of-bounds write of 4 bytes in kernel waitForOwnWrite(
// SPINS: there may be more on this line

// RUN: not %t traps 2>&1 | FileCheck %s --check-prefix=TRAPS
// TRAPS: gpubounds: out-of-bounds read of 4 bytes in kernel insist(

// RUN: timeout 60 %t wholeGrid 2>&1 | count 0

// RUN: env GPUBOUNDS_OPTIONS=trace=1 %t captured 2>&1 | FileCheck %s --check-prefix=CAPTURED --implicit-check-not=gpubounds:
// CAPTURED-COUNT-3: gpubounds-trace: residual add(

#include "../Inputs/Helpers.h"

#include <cooperative_groups.h>

KERNEL waitForOwnWrite(volatile int *Flags, const int *Index) {
  Flags[*Index] = 1;
  while (!Flags[0])
    ;
}

void spins() {
  waitForOwnWrite<<<1, 1>>>(zeros(4), holding({4}));
  finish();
}

// Other blocks reach the trap while the first is writing its record.
KERNEL insist(const int *Y, const int *Index) {
  if (!Y[*Index])
    __trap();
}

void traps() {
  insist<<<1024, 32>>>(zeros(4), holding({4}));
  cudaDeviceSynchronize();
}

KERNEL countBlocks(int *Y, const int *Index) {
  if (threadIdx.x == 0)
    atomicAdd(&Y[*Index], 1);
  cooperative_groups::this_grid().sync();
  if (GLOBAL_ID == 0)
    Y[0] = Y[*Index];
}

void wholeGrid() {
  int *Y = zeros(2), *Index = holding({1});
  void *Values[] = {&Y, &Index};
  OK(cudaLaunchCooperativeKernel(countBlocks, 8, 64, Values));
  REQUIRE(fetch(Y) == 8);
}

KERNEL add(int *Y, const int *Index) { Y[*Index] += 1; }

// The very first launch is captured, so the runtime starts during the capture.
void captured() {
  int *Y = zeros(4), *Index = holding({3});
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Runnable;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  add<<<1, 1, 0, Stream>>>(Y, Index);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Runnable, Graph, 0));
  OK(cudaGraphLaunch(Runnable, Stream));
  OK(cudaGraphLaunch(Runnable, Stream));
  add<<<1, 1, 0, Stream>>>(Y, Index);
  finish();
  REQUIRE(fetch(Y + 3) == 3);
}

int main(int, char **Arguments) {
  return runScenarios(Arguments,
                      {SCENARIO(spins), SCENARIO(traps), SCENARIO(wholeGrid), SCENARIO(captured)});
}
