// A grid that fills the GPU is checked, and its blocks still all run at once.
// REQUIRES: gpu
// DEFINE: %{flags} =
// DEFINE: %{check} = %build -isystem %toolkit/include/cccl %{flags} %s -o %t \
// DEFINE:   && env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds --implicit-check-not=failed:
// REDEFINE: %{flags} = -O0
// RUN: %{check}
// REDEFINE: %{flags} = -O3
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -save-temps=obj
// RUN: %{check}
// REDEFINE: %{flags} = -O2 -fgpu-rdc --offload-new-driver
// RUN: %{check}

#include "../Inputs/Helpers.h"

#include <cooperative_groups.h>

// Its checks take more registers than it does. As a macro, it has a line in each kernel.
#define WORK                                                                   \
  for (int I = 0; I < Index[0]; ++I)                                           \
  atomicAdd(&Rows[0][Index[1]], Rows[1][Index[2]] * Rows[2][Index[3]] + 1)

// CHECK: gpubounds: out-of-bounds atomic update of 4 bytes in kernel ownBarrier(
KERNEL ownBarrier(int **Rows, const int *Index, unsigned *Arrived) {
  WORK;
  __syncthreads();
  if (!threadIdx.x)
    atomicAdd(Arrived, 1);
  for (long long Start = clock64();
       *static_cast<volatile unsigned *>(Arrived) < gridDim.x;)
    if (clock64() - Start > 20'000'000'000)
      __trap();
}
// CHECK: gpubounds: out-of-bounds atomic update of 4 bytes in kernel gridBarrier(
KERNEL gridBarrier(int **Rows, const int *Index, unsigned *) {
  WORK;
  cooperative_groups::this_grid().sync();
}
// CHECK: gpubounds: out-of-bounds atomic update of 4 bytes in kernel noBarrier(
KERNEL noBarrier(int **Rows, const int *Index, unsigned *) { WORK; }

int main() {
  int Processors = 0;
  OK(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  for (auto *Kernel : {ownBarrier, gridBarrier, noBarrier})
    for (int At : {0, 1})
      for (int Threads : {96, 256, 1024}) {
        int Each = 0, *Sum = zeros(1),
            **Rows = holding<int *>({Sum, zeros(1), zeros(1)});
        int *Index = holding({1, At, 0, 0});
        unsigned *Arrived = zeros<unsigned>(1);
        OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Each, Kernel, Threads,
                                                         0));
        void *Values[] = {&Rows, &Index, &Arrived};
        if (!Each)
          continue;
        OK(Kernel == ownBarrier
               ? cudaLaunchKernel(Kernel, Each * Processors, Threads, Values)
               : cudaLaunchCooperativeKernel(Kernel, Each * Processors, Threads,
                                             Values));
        REQUIRE(fetch(Sum) == (At ? 0 : Each * Processors * Threads));
      }
}
