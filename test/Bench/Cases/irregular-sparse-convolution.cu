// A 3x3x3 convolution over sparse voxels. For each tap, a rule book lists pairs
// of an input and an output. A block gathers a tile of them, multiplies it by
// the tap's weights and scatters the result.

#include "../Harness.h"

using namespace bench;

constexpr int Taps = 27, Channels = 32, Tile = 64, BlockRows = 8;
constexpr int PerThread = Tile / BlockRows;

__global__ void sparseConvolution(const int *RuleStart, const int2 *Rules,
                                  const float *In, const float *Weights,
                                  float *Out) {
  __shared__ float Features[Tile][Channels], Filter[Channels][Channels];
  int Tap = blockIdx.y, Channel = threadIdx.x, End = RuleStart[Tap + 1];
  for (int C = threadIdx.y; C < Channels; C += BlockRows)
    Filter[C][Channel] = Weights[(Tap * Channels + C) * Channels + Channel];

  for (int Base = RuleStart[Tap] + blockIdx.x * Tile; Base < End;
       Base += gridDim.x * Tile) {
    int Target[PerThread];
#pragma unroll
    for (int I = 0; I < PerThread; ++I) {
      int Row = I * BlockRows + threadIdx.y;
      int2 Rule = Base + Row < End ? Rules[Base + Row] : int2{-1, -1};
      Features[Row][Channel] = Rule.x < 0 ? 0 : In[Rule.x * Channels + Channel];
      Target[I] = Rule.y;
    }
    __syncthreads();
    float Sums[PerThread] = {};
    for (int C = 0; C < Channels; ++C) {
#pragma unroll
      for (int I = 0; I < PerThread; ++I)
        Sums[I] +=
            Features[I * BlockRows + threadIdx.y][C] * Filter[C][Channel];
    }
#pragma unroll
    for (int I = 0; I < PerThread; ++I)
      if (Target[I] >= 0)
        atomicAdd(&Out[Target[I] * Channels + Channel], Sums[I]);
    __syncthreads();
  }
}

static void run(const Run &Bench) {
  const int Side = Bench.size(72, 7);
  // A third of the sites are occupied, but none on the border.
  std::vector<int> Sites, VoxelAt(Side * Side * Side, -1);
  auto IsInner = [&](int At) { return At % Side > 0 && At % Side < Side - 1; };
  for (int Site = 0; Site < Side * Side * Side; ++Site) {
    if (IsInner(Site) && IsInner(Site / Side) && IsInner(Site / Side / Side) &&
        randomAt(1, Site) % 3 == 0) {
      VoxelAt[Site] = Sites.size();
      Sites.push_back(Site);
    }
  }
  std::vector<int> Starts = {0};
  std::vector<int2> Pairs;
  for (int Tap = 0; Tap < Taps; ++Tap) {
    int Shift = ((Tap / 9 - 1) * Side + Tap / 3 % 3 - 1) * Side + Tap % 3 - 1;
    for (int Site : Sites)
      if (VoxelAt[Site + Shift] >= 0)
        Pairs.push_back({VoxelAt[Site + Shift], VoxelAt[Site]});
    Starts.push_back(Pairs.size());
  }
  Buffer<int> RuleStart(Starts);
  Buffer<int2> Rules(Pairs);
  Buffer<float> In(Sites.size() * Channels, randomValues(2));
  Buffer<float> Weights(Taps * Channels * Channels, randomValues(3));
  Buffer<float> Out(In.size(), zero);
  dim3 Grid(Bench.size(256, 1), Taps), Block(Channels, BlockRows);
  Bench.timeKernel(Out, [&] {
    sparseConvolution<<<Grid, Block>>>(RuleStart.data(), Rules.data(),
                                       In.data(), Weights.data(), Out.data());
  });
}

static const Registration Registered("irregular-sparse-convolution", run);
