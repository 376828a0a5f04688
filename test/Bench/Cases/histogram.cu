// Counts in shared memory first. The keys are ints, so their type does not
// bound them.

#include "../Harness.h"

using namespace bench;

constexpr int Bins = 1024;

__global__ void histogram(int N, const int *Keys, unsigned *Counts) {
  __shared__ unsigned Local[Bins];
  for (int Bin = threadIdx.x; Bin < Bins; Bin += blockDim.x)
    Local[Bin] = 0;
  __syncthreads();
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N;
       I += gridDim.x * blockDim.x)
    atomicAdd(&Local[Keys[I]], 1);
  __syncthreads();
  for (int Bin = threadIdx.x; Bin < Bins; Bin += blockDim.x)
    atomicAdd(&Counts[Bin], Local[Bin]);
}

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 26, 5000), Blocks = Bench.size(1024, 2);
  Buffer<int> Keys(N, randomIndices(1, Bins));
  Buffer<unsigned> Counts(Bins, zero);
  Bench.timeKernel(Counts, [&] {
    histogram<<<Blocks, 256>>>(N, Keys.data(), Counts.data());
  });
}

static const Registration Registered("histogram", run);
