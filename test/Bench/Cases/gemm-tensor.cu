// Half-precision GEMM on tensor cores. cp.async fills one stage of shared
// memory while the warps multiply the other.

#include "../Harness.h"

#include <cuda_fp16.h>
#include <mma.h>

using namespace bench;

namespace wmma = nvcuda::wmma;

constexpr int Threads = 256, TileM = 128, TileN = 128, TileK = 32;
// Eight warps, two by four, each with four by two fragments.
constexpr int Side = 16, WarpRows = 4, WarpCols = 2;
// The halves in one copy. As much padding spreads the rows over the banks.
constexpr int Chunk = 8;

template <int Rows, int Cols>
__device__ void loadTile(half (*Tile)[Cols + Chunk], const half *From,
                         int Stride) {
#pragma unroll
  for (int Step = 0; Step < Rows * Cols / Chunk / Threads; ++Step) {
    int I = (Step * Threads + threadIdx.x) * Chunk;
    int Row = I / Cols, Col = I % Cols;
    unsigned To = __cvta_generic_to_shared(&Tile[Row][Col]);
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(To),
                 "l"(From + Row * Stride + Col)
                 : "memory");
  }
}

// The sizes are multiples of the tile's.
__global__ __launch_bounds__(Threads) void gemmTensor(int N, int K,
                                                      const half *A,
                                                      const half *B, float *C) {
  __shared__ __align__(128) half TileA[2][TileM][TileK + Chunk];
  __shared__ __align__(128) half TileB[2][TileK][TileN + Chunk];
  int Warp = threadIdx.x / 32;
  int Row = Warp / 4 * WarpRows * Side, Col = Warp % 4 * WarpCols * Side;
  A += blockIdx.y * TileM * K;
  B += blockIdx.x * TileN;
  C += (blockIdx.y * TileM + Row) * N + blockIdx.x * TileN + Col;
  auto Load = [&](int Step) {
    loadTile<TileM, TileK>(TileA[Step % 2], A + Step * TileK, K);
    loadTile<TileK, TileN>(TileB[Step % 2], B + Step * TileK * N, N);
    asm volatile("cp.async.commit_group;" ::: "memory");
  };

  wmma::fragment<wmma::accumulator, Side, Side, Side, float> Sums[WarpRows]
                                                                 [WarpCols];
#pragma unroll
  for (auto &Line : Sums)
#pragma unroll
    for (auto &Sum : Line)
      wmma::fill_fragment(Sum, 0.0f);

  int Steps = K / TileK;
  Load(0);
  for (int Step = 0; Step < Steps; ++Step) {
    asm volatile("cp.async.wait_group 0;" ::: "memory");
    // After this, no warp still reads the stage that is filled next.
    __syncthreads();
    if (Step + 1 < Steps)
      Load(Step + 1);
#pragma unroll
    for (int Depth = 0; Depth < TileK; Depth += Side) {
      wmma::fragment<wmma::matrix_a, Side, Side, Side, half, wmma::row_major>
          Left;
      wmma::fragment<wmma::matrix_b, Side, Side, Side, half, wmma::row_major>
          Right[WarpCols];
#pragma unroll
      for (int J = 0; J < WarpCols; ++J)
        wmma::load_matrix_sync(
            Right[J], &TileB[Step % 2][Depth][Col + J * Side], TileN + Chunk);
#pragma unroll
      for (int I = 0; I < WarpRows; ++I) {
        wmma::load_matrix_sync(Left, &TileA[Step % 2][Row + I * Side][Depth],
                               TileK + Chunk);
#pragma unroll
        for (int J = 0; J < WarpCols; ++J)
          wmma::mma_sync(Sums[I][J], Left, Right[J], Sums[I][J]);
      }
    }
  }

#pragma unroll
  for (int I = 0; I < WarpRows; ++I)
#pragma unroll
    for (int J = 0; J < WarpCols; ++J)
      wmma::store_matrix_sync(C + I * Side * N + J * Side, Sums[I][J], N,
                              wmma::mem_row_major);
}

static void run(const Run &Bench) {
  const int M = Bench.size(4096, 256), N = M, K = Bench.size(2048, 96);
  // Converting each element on the host would take longer than the benchmark.
  half Odd[16];
  for (int I = 0; I < 16; ++I)
    Odd[I] = __float2half((2 * I - 15) / 16.0f);
  Buffer<half> A(M * K, [&](int I) { return Odd[randomAt(1, I) % 16]; });
  Buffer<half> B(K * N, [&](int I) { return Odd[randomAt(2, I) % 16]; });
  Buffer<float> C(M * N);
  dim3 Grid(N / TileN, M / TileM);
  Bench.timeKernel(C, [&] {
    gemmTensor<<<Grid, Threads>>>(N, K, A.data(), B.data(), C.data());
  });
}

static const Registration Registered("gemm-tensor", run);
