// nvcc's kernel attributes hold in the original and in its checked variants.
// REQUIRES: gpu
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc -arch=sm_90 -Xcompiler -Werror
// RUN: %{nvcc} %s -o %t && %t 2>&1 | count 0
// RUN: not %t overrun 2>&1 | FileCheck %s
// RUN: %{nvcc} -mllvm -gpubounds-budget=0 %s -o %t && %t 2>&1 | count 0

#include "../Inputs/Helpers.h"

#include <cooperative_groups.h>
#include <cuda/barrier>

namespace cg = cooperative_groups;

template <int Size>
KERNEL __cluster_dims__(Size, 1, 1) countBlocks(int *Y, const int *At) {
  Y[*At] = cg::this_cluster().num_blocks();
}

KERNEL __block_size__((64, 1, 1), (2, 1, 1)) number(int *Y) {
  // CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel number(
  Y[GLOBAL_ID] = GLOBAL_ID;
}

KERNEL __maxnreg__(32) __cluster_dims__(2) exchange(int *Y) {
  __shared__ cuda::barrier<cuda::thread_scope_block> Filled;
  __shared__ int Mine[32];
  cg::cluster_group Cluster = cg::this_cluster();
  if (threadIdx.x == 0)
    init(&Filled, blockDim.x);
  __syncthreads();
  Mine[threadIdx.x] = GLOBAL_ID;
  Filled.arrive_and_wait();
  Cluster.sync();
  Y[GLOBAL_ID] = Cluster.map_shared_rank(Mine, blockIdx.x ^ 1)[threadIdx.x];
  Cluster.sync();
}

KERNEL __launch_bounds__(32, 1, 2) bounded() {}

int main(int Count, char **) {
  int *Y = zeros(Count > 1 ? 383 : 384);
  number<<<3>>>(Y);
  finish();
  REQUIRE(fetch(Y + 383) == 383);

  countBlocks<4> << <8, 1>> > (Y, slotWith(5));
  REQUIRE(fetch(Y + 5) == 4);

  exchange<<<2, 32>>>(Y);
  REQUIRE(fetch(Y + 1) == 33 && fetch(Y + 33) == 1);

  bounded<<<1, 33>>>();
  REQUIRE(cudaGetLastError() != cudaSuccess);
  finish();
}
