// One decoding step over a paged cache of keys and values. A block takes one
// head of one sequence, whose length and pages come from memory.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

constexpr int HeadSize = 128, PageSize = 16, Warps = HeadSize / WarpSize;

// The caches are [page][key head][token][feature]. A lane has four features.
__global__ void pagedAttention(int KeyHeads, int MaxPages, float Scale,
                               const float *__restrict__ Queries,
                               const float *__restrict__ Keys,
                               const float *__restrict__ Values,
                               const int *__restrict__ BlockTables,
                               const int *__restrict__ Lengths,
                               float *__restrict__ Out) {
  __shared__ float Maxima[Warps], Sums[Warps];
  __shared__ float Partial[Warps][HeadSize];
  int Head = blockIdx.x, Heads = gridDim.x, Sequence = blockIdx.y;
  int KeyHead = Head / (Heads / KeyHeads);
  int Warp = threadIdx.x / WarpSize, Lane = threadIdx.x % WarpSize;
  int Row = (Sequence * Heads + Head) * HeadSize;
  const int *BlockTable = BlockTables + Sequence * MaxPages;
  int Length = Lengths[Sequence];

  float4 Q = reinterpret_cast<const float4 *>(Queries + Row)[Lane];
  float Max = -INFINITY, Sum = 0, Mix[4] = {};
  for (int Token = Warp; Token < Length; Token += Warps) {
    int64_t Page = BlockTable[Token / PageSize];
    int64_t At =
        ((Page * KeyHeads + KeyHead) * PageSize + Token % PageSize) * HeadSize;
    float4 K = reinterpret_cast<const float4 *>(Keys + At)[Lane];
    float4 V = reinterpret_cast<const float4 *>(Values + At)[Lane];
    float Score =
        Scale * warpSum(Q.x * K.x + Q.y * K.y + Q.z * K.z + Q.w * K.w);
    float NewMax = fmaxf(Max, Score);
    float Decay = __expf(Max - NewMax), Weight = __expf(Score - NewMax);
    Max = NewMax;
    Sum = fmaf(Sum, Decay, Weight);
    Mix[0] = fmaf(Weight, V.x, Mix[0] * Decay);
    Mix[1] = fmaf(Weight, V.y, Mix[1] * Decay);
    Mix[2] = fmaf(Weight, V.z, Mix[2] * Decay);
    Mix[3] = fmaf(Weight, V.w, Mix[3] * Decay);
  }

  for (int I = 0; I < 4; ++I)
    Partial[Warp][4 * Lane + I] = Mix[I];
  if (Lane == 0) {
    Maxima[Warp] = Max;
    Sums[Warp] = Sum;
  }
  __syncthreads();
  for (float Other : Maxima)
    Max = fmaxf(Max, Other);
  float Total = 0, Result = 0;
  for (int W = 0; W < Warps; ++W) {
    float Weight = __expf(Maxima[W] - Max);
    Total = fmaf(Weight, Sums[W], Total);
    Result = fmaf(Weight, Partial[W][threadIdx.x], Result);
  }
  Out[Row + threadIdx.x] = Result / Total;
}

static void run(const Run &Bench) {
  const int Sequences = Bench.size(64, 2), MaxPages = Bench.size(64, 4);
  const int Heads = Bench.size(32, 4), KeyHeads = Bench.size(4, 2);
  const int Pages = Sequences * MaxPages, Longest = MaxPages * PageSize;
  const int CacheSize = Pages * KeyHeads * PageSize * HeadSize;
  // A power of two keeps the scores exact.
  const float Scale = 0.125f;
  auto Unused = randomIndices(1, Longest * 3 / 4);
  Buffer<int> Lengths(Sequences, [&](int I) { return Longest - Unused(I); });
  // An odd step visits each of a power of two of pages once.
  Buffer<int> BlockTables(Pages, [&](int I) { return I * 1237 % Pages; });
  Buffer<float> Queries(Sequences * Heads * HeadSize, randomValues(2));
  Buffer<float> Keys(CacheSize, randomValues(3));
  Buffer<float> Values(CacheSize, randomValues(4));
  Buffer<float> Out(Queries.size());
  dim3 Grid(Heads, Sequences);
  Bench.timeKernel(Out, [&] {
    pagedAttention<<<Grid, HeadSize>>>(
        KeyHeads, MaxPages, Scale, Queries.data(), Keys.data(), Values.data(),
        BlockTables.data(), Lengths.data(), Out.data());
  });
}

static const Registration Registered("paged-attention", run);
