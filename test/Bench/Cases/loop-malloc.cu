// Each step allocates two temporaries, uses them and frees them, as array code
// with no pool does.

#include "../Harness.h"

using namespace bench;

__global__ void addArrays(int N, const float *A, const float *B, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = A[I] + B[I];
}

static void run(const Run &Bench) {
  // The sizes take turns, so each batch of steps has the same mix.
  const int Sizes = 4, Longest = Bench.size(1 << 16, 512);
  Buffer<float> In(Longest, randomValues(1));
  Buffer<float> Out(Longest);
  int Step = 0;
  Bench.timeLoop(Out, [&] {
    int N = Longest >> 2 * (Step++ % Sizes), Blocks = blocksFor(N, 256);
    float *Twice = nullptr, *Thrice = nullptr;
    check(cudaMalloc(&Twice, N * sizeof(float)), "cudaMalloc");
    check(cudaMalloc(&Thrice, N * sizeof(float)), "cudaMalloc");
    addArrays<<<Blocks, 256>>>(N, In.data(), In.data(), Twice);
    addArrays<<<Blocks, 256>>>(N, In.data(), Twice, Thrice);
    addArrays<<<Blocks, 256>>>(N, Twice, Thrice, Out.data());
    check(cudaFree(Twice), "cudaFree");
    check(cudaFree(Thrice), "cudaFree");
  });
}

static const Registration Registered("loop-malloc", run);
