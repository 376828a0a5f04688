// The host cost of a launch with four pointers, with 100,000 allocations live,
// when each launch names another of them.

#include "../Harness.h"

using namespace bench;

__global__ void crowdedVarying(int N, const int *Index, const float *A,
                               float *Copy, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Copy[I] = A[Index[I]];
}

static void run(const Run &Bench) {
  const int N = 32, InUse = 1000;
  const std::vector<float *> &Crowd = Bench.crowd();
  const int Spacing = Crowd.size() / InUse;
  Buffer<int> Index(N, randomIndices(1, N));
  Buffer<float> A(N, randomValues(2));
  Buffer<float> Out(N);
  int Turn = 0;
  Bench.timeLaunch(Out, [&] {
    // A step with no factor in common with InUse visits all, out of order.
    Turn = (Turn + 387) % InUse;
    crowdedVarying<<<1, N>>>(N, Index.data(), A.data(), Crowd[Turn * Spacing],
                             Out.data());
  });
}

static const Registration Registered("crowded-varying", run);
