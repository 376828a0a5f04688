// Attention over packed sequences, whose starts are loaded. A thread has one
// query.

#include "../Harness.h"

using namespace bench;

constexpr int HeadSize = 32;

__global__ void packedAttention(const float *Q, const float *K, const float *V,
                                float *O, const int *Starts) {
  __shared__ float Ks[32][HeadSize], Vs[32][HeadSize];
  int First = Starts[blockIdx.y], Length = Starts[blockIdx.y + 1] - First;
  int Row = blockIdx.x * 128 + threadIdx.x;
  if (blockIdx.x * 128 >= Length)
    return;
  float Mine[HeadSize], Out[HeadSize] = {}, Most = -1e30f, Total = 0;
  for (int D = 0; D < HeadSize; ++D)
    Mine[D] = Row < Length ? Q[(First + Row) * HeadSize + D] : 0;
  for (int Base = 0; Base < Length; Base += 32) {
    for (int E = threadIdx.x; E < 32 * HeadSize; E += 128) {
      if (Base + E / HeadSize < Length) {
        Ks[E / HeadSize][E % HeadSize] = K[(First + Base) * HeadSize + E];
        Vs[E / HeadSize][E % HeadSize] = V[(First + Base) * HeadSize + E];
      }
    }
    __syncthreads();
    for (int J = 0; J < min(32, Length - Base); ++J) {
      float Score = 0;
      for (int D = 0; D < HeadSize; ++D)
        Score += Mine[D] * Ks[J][D];
      float Next = fmaxf(Most, Score);
      float Decay = __expf(Most - Next), Weight = __expf(Score - Next);
      Most = Next;
      Total = fmaf(Total, Decay, Weight);
      for (int D = 0; D < HeadSize; ++D)
        Out[D] = fmaf(Out[D], Decay, Weight * Vs[J][D]);
    }
    __syncthreads();
  }
  if (Row < Length)
    for (int D = 0; D < HeadSize; ++D)
      O[(First + Row) * HeadSize + D] = Out[D] / Total;
}

static void run(const Run &Bench) {
  const int Sequences = Bench.size(256, 2), Length = Bench.size(500, 140);
  const int Size = Sequences * Length * HeadSize;
  Buffer<int> Starts(Sequences + 1, [&](int I) { return I * Length; });
  Buffer<float> Q(Size, randomValues(1));
  Buffer<float> K(Size, randomValues(2));
  Buffer<float> V(Size, randomValues(3));
  Buffer<float> O(Size);
  dim3 Grid(blocksFor(Length, 128), Sequences);
  Bench.timeKernel(O, [&] {
    packedAttention<<<Grid, 128>>>(Q.data(), K.data(), V.data(), O.data(),
                                   Starts.data());
  });
}

static const Registration Registered("irregular-packed-attention", run);
