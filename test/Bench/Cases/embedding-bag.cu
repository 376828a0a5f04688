// Sums rows of a table, a warp per bag. Indices have 64 bits, as in PyTorch.

#include "../Harness.h"

using namespace bench;

__global__ void embeddingBag(int Bags, int Features,
                             const int64_t *__restrict__ Offsets,
                             const int64_t *__restrict__ Indices,
                             const float *__restrict__ Table,
                             float *__restrict__ Out) {
  int Bag = blockIdx.x * blockDim.y + threadIdx.y;
  if (Bag >= Bags)
    return;
  int64_t Begin = Offsets[Bag], End = Offsets[Bag + 1];
  for (int F = threadIdx.x; F < Features; F += blockDim.x) {
    float Sum = 0;
    for (int64_t J = Begin; J < End; ++J)
      Sum += Table[Indices[J] * Features + F];
    Out[Bag * Features + F] = Sum;
  }
}

static void run(const Run &Bench) {
  const int Bags = Bench.size(1 << 15, 20), Rows = Bench.size(200000, 50);
  const int Features = 128;
  std::vector<int> Starts = randomRowStarts(1, Bags, 10, 50);
  Buffer<int64_t> Offsets(Starts);
  Buffer<int64_t> Indices(Starts[Bags], randomIndices(2, Rows));
  Buffer<float> Table(Rows * Features, randomValues(3));
  Buffer<float> Out(Bags * Features);
  dim3 Block(32, 8);
  Bench.timeKernel(Out, [&] {
    embeddingBag<<<blocksFor(Bags, 8), Block>>>(Bags, Features, Offsets.data(),
                                                Indices.data(), Table.data(),
                                                Out.data());
  });
}

static const Registration Registered("embedding-bag", run);
