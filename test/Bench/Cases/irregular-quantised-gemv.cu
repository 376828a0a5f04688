// Decoding in a mixture of experts with 4-bit weights, which have a scale and a
// zero point for each group. A block has one pair of a token and an expert, and
// a warp has four rows.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

constexpr int GroupSize = 128, PerWord = 8, RowsPerWarp = 4, Warps = 8;

__global__ void
quantisedGemv(int Rows, int Columns, const int *__restrict__ Tokens,
              const int *__restrict__ Experts, const float *__restrict__ X,
              const unsigned *__restrict__ Weights,
              const float *__restrict__ Scales,
              const uint8_t *__restrict__ Zeros, float *__restrict__ Y) {
  extern __shared__ float4 Activations[];
  int Pair = blockIdx.y, Lane = threadIdx.x % WarpSize;
  const auto *Input =
      reinterpret_cast<const float4 *>(X + Tokens[Pair] * Columns);
  for (int I = threadIdx.x; I < Columns / 4; I += blockDim.x)
    Activations[I] = Input[I];
  __syncthreads();

  int Row = (blockIdx.x * Warps + threadIdx.x / WarpSize) * RowsPerWarp;
  int64_t ExpertRow = int64_t{Experts[Pair]} * Rows + Row;
  int Words = Columns / PerWord, Groups = Columns / GroupSize;
  float Sums[RowsPerWarp] = {};
  for (int Word = Lane; Word < Words; Word += WarpSize) {
    float4 Low = Activations[2 * Word], High = Activations[2 * Word + 1];
    float Values[PerWord] = {Low.x,  Low.y,  Low.z,  Low.w,
                             High.x, High.y, High.z, High.w};
#pragma unroll
    for (int R = 0; R < RowsPerWarp; ++R) {
      unsigned Packed = Weights[(ExpertRow + R) * Words + Word];
      int64_t Group = (ExpertRow + R) * Groups + Word * PerWord / GroupSize;
      int Zero = Zeros[Group];
      float Part = 0;
#pragma unroll
      for (int I = 0; I < PerWord; ++I)
        Part += Values[I] * (static_cast<int>(Packed >> 4 * I & 15) - Zero);
      Sums[R] += Scales[Group] * Part;
    }
  }
#pragma unroll
  for (int R = 0; R < RowsPerWarp; ++R) {
    float Sum = warpSum(Sums[R]);
    if (Lane == 0)
      Y[Pair * Rows + Row + R] = Sum;
  }
}

static void run(const Run &Bench) {
  const int Rows = Bench.size(4096, 64), Columns = Bench.size(4096, 384);
  const int Pairs = Bench.size(32, 4), ExpertCount = Bench.size(8, 3);
  const int Count = ExpertCount * Rows * Columns;
  // Each token goes to two experts.
  Buffer<int> Tokens(Pairs, [](int I) { return I / 2; });
  Buffer<int> Experts(Pairs, randomIndices(1, ExpertCount));
  Buffer<float> X(Pairs / 2 * Columns, randomValues(2));
  Buffer<unsigned> Weights(Count / PerWord,
                           [](int I) { return randomAt(3, I); });
  // With so few bits in a scale, every sum is exact.
  Buffer<float> Scales(Count / GroupSize,
                       [](int I) { return (1 + randomAt(4, I) % 4) / 64.0f; });
  Buffer<uint8_t> Zeros(Scales.size(), randomIndices(5, 16));
  Buffer<float> Y(Pairs * Rows);
  dim3 Grid(Rows / (Warps * RowsPerWarp), Pairs);
  Bench.timeKernel(Y, [&] {
    quantisedGemv<<<Grid, Warps * WarpSize, Columns * sizeof(float)>>>(
        Rows, Columns, Tokens.data(), Experts.data(), X.data(), Weights.data(),
        Scales.data(), Zeros.data(), Y.data());
  });
}

static const Registration Registered("irregular-quantised-gemv", run);
