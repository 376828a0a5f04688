// Classifies rows with a forest of uneven trees. A block copies its rows to
// shared memory, and a thread takes one row down four trees at a time.

#include "../Harness.h"

using namespace bench;

constexpr int BlockSize = 128, Classes = 8, TreesAtOnce = 4;

/// The children are Next and Next + 1. In a leaf, Feature is negative and Next
/// is a row of scores.
struct Split {
  int Feature;
  float Threshold;
  int Next;
};

__global__ void
classify(int Rows, int Features, int Trees, const float *__restrict__ Data,
         const int *__restrict__ Roots, const Split *__restrict__ Splits,
         const float *__restrict__ LeafScores, float *__restrict__ Scores) {
  extern __shared__ float Staged[];
  int First = blockIdx.x * BlockSize, Count = min(BlockSize, Rows - First);
  // The padding spreads the rows over the banks.
  int Pitch = Features + 1;
  for (int I = threadIdx.x; I < Count * Features; I += BlockSize)
    Staged[I / Features * Pitch + I % Features] = Data[First * Features + I];
  __syncthreads();
  int Row = First + threadIdx.x;
  if (Row >= Rows)
    return;

  const float *Mine = Staged + threadIdx.x * Pitch;
  float Votes[Classes] = {};
  for (int Tree = 0; Tree < Trees; Tree += TreesAtOnce) {
    Split At[TreesAtOnce];
    for (int T = 0; T < TreesAtOnce; ++T)
      At[T] = Splits[Roots[Tree + T]];
    for (bool HasMoved = true; HasMoved;) {
      HasMoved = false;
#pragma unroll
      for (Split &Here : At) {
        if (Here.Feature >= 0) {
          Here = Splits[Here.Next + (Mine[Here.Feature] > Here.Threshold)];
          HasMoved = true;
        }
      }
    }
#pragma unroll
    for (const Split &Leaf : At)
      for (int C = 0; C < Classes; ++C)
        Votes[C] += LeafScores[Leaf.Next * Classes + C];
  }
  for (int C = 0; C < Classes; ++C)
    Scores[Row * Classes + C] = Votes[C];
}

static void run(const Run &Bench) {
  const int Rows = Bench.size(1 << 17, 200), Trees = Bench.size(64, 8);
  const int Features = 28, MaxDepth = Bench.size(10, 6);
  auto Feature = randomIndices(1, Features);
  auto Threshold = randomValues(2);
  std::vector<int> Firsts, Depths;
  std::vector<Split> Forest;
  int Leaves = 0;
  for (int Tree = 0; Tree < Trees; ++Tree) {
    Firsts.push_back(Forest.size());
    Depths.push_back(0);
    while (Forest.size() < Depths.size()) {
      int I = Forest.size(), Depth = Depths[I], Next = Depths.size();
      if (Depth == MaxDepth || (Depth > 3 && randomAt(3, I) % 5 == 0)) {
        Forest.push_back({-1, 0, Leaves++});
      } else {
        Forest.push_back({Feature(I), Threshold(I) / 2, Next});
        Depths.insert(Depths.end(), 2, Depth + 1);
      }
    }
  }
  Buffer<float> Data(Rows * Features, randomValues(4));
  Buffer<int> Roots(Firsts);
  Buffer<Split> Splits(Forest);
  Buffer<float> LeafScores(Leaves * Classes, randomValues(5));
  Buffer<float> Scores(Rows * Classes);
  const size_t SharedBytes = BlockSize * (Features + 1) * sizeof(float);
  Bench.timeKernel(Scores, [&] {
    classify<<<blocksFor(Rows, BlockSize), BlockSize, SharedBytes>>>(
        Rows, Features, Trees, Data.data(), Roots.data(), Splits.data(),
        LeafScores.data(), Scores.data());
  });
}

static const Registration Registered("irregular-decision-forest", run);
