// The host cost of a launch with four pointers, with 100,000 allocations live,
// when one pointer leads to another.

#include "../Harness.h"

using namespace bench;

__global__ void crowdedLoaded(int N, float *const *Rows, const float *A,
                              const float *B, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Rows[0][I] + A[I] + B[I];
}

static void run(const Run &Bench) {
  const int N = 32;
  Bench.crowd();
  Buffer<float> A(N, randomValues(2));
  Buffer<float> B(N, randomValues(3));
  Buffer<float *> Rows(1, [&](int) { return A.data(); });
  Buffer<float> Out(N);
  Bench.timeLaunch(Out, [&] {
    crowdedLoaded<<<1, N>>>(N, Rows.data(), A.data(), B.data(), Out.data());
  });
}

static const Registration Registered("crowded-loaded", run);
