// The host cost of a repeated launch with four pointers, with 100,000
// allocations live.

#include "../Harness.h"

using namespace bench;

__global__ void crowdedIndexed(int N, const int *Index, const float *A,
                               const float *B, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = A[Index[I]] + B[I];
}

static void run(const Run &Bench) {
  const int N = 32;
  Bench.crowd();
  Buffer<int> Index(N, randomIndices(1, N));
  Buffer<float> A(N, randomValues(2));
  Buffer<float> B(N, randomValues(3));
  Buffer<float> Out(N);
  Bench.timeLaunch(Out, [&] {
    crowdedIndexed<<<1, N>>>(N, Index.data(), A.data(), B.data(), Out.data());
  });
}

static const Registration Registered("crowded-indexed", run);
