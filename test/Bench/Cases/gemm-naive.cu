// Two cached loads per multiplication, so any check in the loop shows.

#include "../Harness.h"

using namespace bench;

__global__ void gemmNaive(int M, int N, int K, const float *A, const float *B,
                          float *C) {
  int Row = blockIdx.y * blockDim.y + threadIdx.y;
  int Col = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row < M && Col < N) {
    float Sum = 0;
    for (int I = 0; I < K; ++I)
      Sum += A[Row * K + I] * B[I * N + Col];
    C[Row * N + Col] = Sum;
  }
}

static void run(const Run &Bench) {
  const int M = Bench.size(1536, 24), N = M, K = M;
  Buffer<float> A(M * K, randomValues(1));
  Buffer<float> B(K * N, randomValues(2));
  Buffer<float> C(M * N);
  dim3 Block(16, 16);
  dim3 Grid(blocksFor(N, 16), blocksFor(M, 16));
  Bench.timeKernel(C, [&] {
    gemmNaive<<<Grid, Block>>>(M, N, K, A.data(), B.data(), C.data());
  });
}

static const Registration Registered("gemm-naive", run);
