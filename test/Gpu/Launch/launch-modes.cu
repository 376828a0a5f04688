// Clusters, grid-wide cooperation and graph memory, which the double lacks.
// REQUIRES: gpu
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -isystem %toolkit/include/cccl -O0 %s -o %t && %{check}
// RUN: %build -isystem %toolkit/include/cccl -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <cooperative_groups.h>
#include <cooperative_groups/reduce.h>

namespace cg = cooperative_groups;

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel clustered(
KERNEL clustered(int *Y, const int *Index) {
#if __CUDA_ARCH__ >= 900
  __shared__ int Own[2];
  Own[1] = __nvvm_read_ptx_sreg_cluster_ctarank() + 1;
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
  int Theirs = static_cast<int *>(__nvvm_mapa(Own, !blockIdx.x))[1];
  __nvvm_barrier_cluster_arrive();
  __nvvm_barrier_cluster_wait();
#else
  int Theirs = 2 - blockIdx.x;
#endif
  Y[*Index + blockIdx.x] = Theirs;
}
void clusters() {
  int Major = 0, *Y = zeros(2);
  OK(cudaDeviceGetAttribute(&Major, cudaDevAttrComputeCapabilityMajor, 0));
  cudaLaunchAttribute Pairs{cudaLaunchAttributeClusterDimension};
  Pairs.val.clusterDim = {2, 1, 1};
  cudaLaunchConfig_t Config{2, 1, 0, nullptr, &Pairs, Major >= 9};
  OK(cudaLaunchKernelEx(&Config, clustered, Y, holding({0})));
  REQUIRE(fetch(Y) == 2 && fetch(Y + 1) == 1);
  OK(cudaLaunchKernelEx(&Config, clustered, Y, holding({1})));
  finish();
}

// A tile of more than a warp uses the shared memory that the GPU reserves.
// CHECK: gpubounds: out-of-bounds atomic update of 4 bytes in kernel together(
KERNEL together(int *Sums, const int *Index) {
  auto Tile = cg::tiled_partition<64>(cg::this_thread_block());
  int Sum = cg::reduce(Tile, 1, cg::plus<int>());
  cg::this_grid().sync();
  if (!Tile.thread_rank())
    atomicAdd(Sums + *Index, Sum);
}
void cooperation() {
  int Each = 0, Processors = 0, *Sums = zeros(1), *Index = zeros(1);
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Each, together, 128, 0));
  OK(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  REQUIRE(Each > 0);
  void *Values[] = {&Sums, &Index};
  OK(cudaLaunchCooperativeKernel(together, Processors, 128, Values));
  REQUIRE(fetch(Sums) == Processors * 128);
  Index = holding({1});
  OK(cudaLaunchCooperativeKernel(together, Processors, 128, Values));
  finish();
}

// A graph that allocates cannot be cloned.
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel drain(
KERNEL fill(int *Scratch) { Scratch[threadIdx.x] = 4; }
KERNEL drain(int *Y, const int *Scratch) { Y[Scratch[0]] = 1; }
void graphMemory() {
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  for (int Size : {5, 4}) {
    int *Y = zeros(Size), *Scratch;
    cudaGraph_t Graph;
    cudaGraphExec_t Exec;
    OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
    OK(cudaMallocAsync(&Scratch, 128, Stream));
    OK(cudaMemsetAsync(Scratch, 0, 128, Stream));
    fill<<<1, 32, 0, Stream>>>(Scratch);
    drain<<<1, 1, 0, Stream>>>(Y, Scratch);
    OK(cudaFreeAsync(Scratch, Stream));
    OK(cudaStreamEndCapture(Stream, &Graph));
    OK(cudaGraphInstantiate(&Exec, Graph, 0));
    OK(cudaGraphDestroy(Graph));
    OK(cudaGraphLaunch(Exec, Stream));
    finish();
    REQUIRE(Size == 4 || fetch(Y + 4) == 1);
    OK(cudaGraphExecDestroy(Exec));
  }
}

// CHECK: reached the end
int main() {
  clusters();
  cooperation();
  graphMemory();
  fputs("reached the end\n", stderr);
}
