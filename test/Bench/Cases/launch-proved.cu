// The host cost of a launch with four pointers, when every access is provable.

#include "../Harness.h"

using namespace bench;

__global__ void tinyDirect(int N, const float *A, const float *B,
                           const float *C, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = A[I] * B[I] + C[I];
}

static void run(const Run &Bench) {
  const int N = 32;
  Buffer<float> A(N, randomValues(1));
  Buffer<float> B(N, randomValues(2));
  Buffer<float> C(N, randomValues(3));
  Buffer<float> Out(N);
  Bench.timeLaunch(Out, [&] {
    tinyDirect<<<1, N>>>(N, A.data(), B.data(), C.data(), Out.data());
  });
}

static const Registration Registered("launch-proved", run);
