// Bound by memory, with one guard and one access per array.

#include "../Harness.h"

using namespace bench;

__global__ void axpy(int N, float A, const float *X, float *Y) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Y[I] = A * X[I] + Y[I];
}

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 25, 1000);
  Buffer<float> X(N, randomValues(1));
  Buffer<float> Y(N, randomValues(2));
  Bench.timeKernel(Y, [&] {
    axpy<<<blocksFor(N, 256), 256>>>(N, 0.5f, X.data(), Y.data());
  });
}

static const Registration Registered("axpy", run);
