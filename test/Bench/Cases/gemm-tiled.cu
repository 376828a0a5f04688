// Static shared arrays, whose bounds depend on the shape of the block.

#include "../Harness.h"

using namespace bench;

constexpr int Tile = 16;

__global__ void gemmTiled(int M, int N, int K, const float *A, const float *B,
                          float *C) {
  __shared__ float TileA[Tile][Tile];
  __shared__ float TileB[Tile][Tile];
  int X = threadIdx.x, Y = threadIdx.y;
  int Row = blockIdx.y * Tile + Y;
  int Col = blockIdx.x * Tile + X;
  float Sum = 0;
  for (int T = 0; T < K; T += Tile) {
    TileA[Y][X] = Row < M && T + X < K ? A[Row * K + T + X] : 0;
    TileB[Y][X] = T + Y < K && Col < N ? B[(T + Y) * N + Col] : 0;
    __syncthreads();
    for (int I = 0; I < Tile; ++I)
      Sum += TileA[Y][I] * TileB[I][X];
    __syncthreads();
  }
  if (Row < M && Col < N)
    C[Row * N + Col] = Sum;
}

static void run(const Run &Bench) {
  const int M = Bench.size(1536, 24), N = M, K = M;
  Buffer<float> A(M * K, randomValues(1));
  Buffer<float> B(K * N, randomValues(2));
  Buffer<float> C(M * N);
  dim3 Block(Tile, Tile);
  dim3 Grid(blocksFor(N, Tile), blocksFor(M, Tile));
  Bench.timeKernel(C, [&] {
    gemmTiled<<<Grid, Block>>>(M, N, K, A.data(), B.data(), C.data());
  });
}

static const Registration Registered("gemm-tiled", run);
