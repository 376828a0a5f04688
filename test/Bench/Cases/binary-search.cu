// A lower bound per thread. Loaded values steer the index, but never enter it.

#include "../Harness.h"

using namespace bench;

__global__ void lowerBound(int Queries, int Size, const int *Sorted,
                           const int *Keys, int *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Queries)
    return;
  int Key = Keys[I], Low = 0, High = Size;
  while (Low < High) {
    int Middle = Low + (High - Low) / 2;
    if (Sorted[Middle] < Key)
      Low = Middle + 1;
    else
      High = Middle;
  }
  Out[I] = Low;
}

static void run(const Run &Bench) {
  // The array fits in the L2 cache: misses would hide the cost of the check.
  const int Queries = Bench.size(1 << 22, 1000),
            Size = Bench.size(1000000, 300);
  auto Jitter = randomIndices(1, 8);
  Buffer<int> Sorted(Size, [&](int I) { return 8 * I + Jitter(I); });
  Buffer<int> Keys(Queries, randomIndices(2, 8 * Size + 8));
  Buffer<int> Out(Queries);
  Bench.timeKernel(Out, [&] {
    lowerBound<<<blocksFor(Queries, 256), 256>>>(Queries, Size, Sorted.data(),
                                                 Keys.data(), Out.data());
  });
}

static const Registration Registered("binary-search", run);
