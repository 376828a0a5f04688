// A mixture-of-experts GEMM: rows are gathered by token, and each block has one
// expert. A thread has 8 by 8 outputs.

#include "../Harness.h"

using namespace bench;

__global__ void expertGemm(const float *X, const float *W, float *Y,
                           const int *Token, const int *Expert, int K, int N) {
  __shared__ float A[8][128], B[8][128];
  int T = threadIdx.x, TileRow = T / 16 * 8, TileCol = T % 16 * 8;
  int Row0 = blockIdx.y * 128, Col0 = blockIdx.x * 128;
  const float *Xs =
      X + static_cast<size_t>(Token[Row0 + T / 2]) * K + T % 2 * 4;
  const float *Ws = W + static_cast<size_t>(Expert[blockIdx.y]) * K * N +
                    T / 32 * N + Col0 + T % 32 * 4;
  float Sum[8][8] = {};
  for (int K0 = 0; K0 < K; K0 += 8) {
    float4 V = *reinterpret_cast<const float4 *>(Xs + K0);
    A[T % 2 * 4][T / 2] = V.x;
    A[T % 2 * 4 + 1][T / 2] = V.y;
    A[T % 2 * 4 + 2][T / 2] = V.z;
    A[T % 2 * 4 + 3][T / 2] = V.w;
    for (int J = 0; J < 4; ++J)
      B[T / 32][T % 32 * 4 + J] = Ws[K0 * N + J];
    __syncthreads();
    for (int Q = 0; Q < 8; ++Q)
      for (int I = 0; I < 8; ++I)
        for (int J = 0; J < 8; ++J)
          Sum[I][J] += A[Q][TileRow + I] * B[Q][TileCol + J];
    __syncthreads();
  }
  for (int I = 0; I < 8; ++I)
    for (int J = 0; J < 8; ++J)
      Y[static_cast<size_t>(Token[Row0 + TileRow + I]) * N + Col0 + TileCol +
        J] = Sum[I][J];
}

static void run(const Run &Bench) {
  const int Tokens = Bench.size(8192, 256), Experts = Bench.size(8, 2);
  const int K = Bench.size(1024, 16), N = Bench.size(1024, 128);
  dim3 Grid(N / 128, Tokens / 128);
  // An odd step visits each of a power of two of tokens once.
  Buffer<int> Token(Tokens, [&](int I) { return I * 1237 % Tokens; });
  Buffer<int> Expert(Grid.y, [&](int I) { return I * Experts / Grid.y; });
  Buffer<float> X(Tokens * K, randomValues(1));
  Buffer<float> W(Experts * K * N, randomValues(2));
  Buffer<float> Y(Tokens * N);
  Bench.timeKernel(Y, [&] {
    expertGemm<<<Grid, 256>>>(X.data(), W.data(), Y.data(), Token.data(),
                              Expert.data(), K, N);
  });
}

static const Registration Registered("irregular-expert-gemm", run);
