// One index comes from memory, so one check must stay.

#include "../Harness.h"

using namespace bench;

__global__ void gather(int N, const int *Index, const float *Table,
                       float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Table[Index[I]];
}

static void run(const Run &Bench) {
  // The table fits in the L2 cache: misses would hide the cost of the check.
  const int N = Bench.size(1 << 24, 1000);
  const int TableSize = Bench.size(1 << 20, 100);
  Buffer<int> Index(N, randomIndices(1, TableSize));
  Buffer<float> Table(TableSize, randomValues(2));
  Buffer<float> Out(N);
  Bench.timeKernel(Out, [&] {
    gather<<<blocksFor(N, 256), 256>>>(N, Index.data(), Table.data(),
                                       Out.data());
  });
}

static const Registration Registered("gather", run);
