// The host cost of a launch with four pointers, when each differs from the
// last.

#include "../Harness.h"

using namespace bench;

__global__ void tinyVarying(int N, const int *Index, const float *A,
                            const float *B, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = A[Index[I]] + B[I];
}

static void run(const Run &Bench) {
  const int N = 32;
  Buffer<int> Index(N, randomIndices(1, N));
  Buffer<float> A(N, randomValues(2));
  Buffer<float> B(N, randomValues(3));
  Buffer<float> Out(N);
  int Count = 0;
  Bench.timeLaunch(Out, [&] {
    int IsOdd = Count++ % 2;
    tinyVarying<<<1, N>>>(N - IsOdd, Index.data(), (IsOdd ? B : A).data(),
                          B.data(), Out.data());
  });
}

static const Registration Registered("launch-varying", run);
