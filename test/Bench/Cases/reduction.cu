// A tree sum per block in dynamic shared memory, with a halving stride.

#include "../Harness.h"

using namespace bench;

__global__ void reduce(int N, const float *In, float *Sums) {
  extern __shared__ float Partial[];
  int T = threadIdx.x;
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  Partial[T] = I < N ? In[I] : 0;
  __syncthreads();
  for (int Stride = blockDim.x / 2; Stride > 0; Stride >>= 1) {
    if (T < Stride)
      Partial[T] += Partial[T + Stride];
    __syncthreads();
  }
  if (T == 0)
    Sums[blockIdx.x] = Partial[0];
}

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 25, 1000);
  const int Threads = 256, Blocks = blocksFor(N, Threads);
  Buffer<float> In(N, randomValues(1));
  Buffer<float> Sums(Blocks);
  Bench.timeKernel(Sums, [&] {
    reduce<<<Blocks, Threads, Threads * sizeof(float)>>>(N, In.data(),
                                                         Sums.data());
  });
}

static const Registration Registered("reduction", run);
