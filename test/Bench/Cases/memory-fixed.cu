// The GPU memory of a process that has run one kernel. The kernel loads a
// pointer, so that gpubounds makes its table of allocations.

#include "../Harness.h"

using namespace bench;

__global__ void copyFirstRow(int N, float *const *Rows, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Rows[0][I];
}

static void run(const Run &Bench) {
  const int N = 32;
  Buffer<float> Row(N, randomValues(1));
  Buffer<float *> Rows(1, [&](int) { return Row.data(); });
  Buffer<float> Out(N);
  Bench.measureMemory(
      Out, [&] { copyFirstRow<<<1, N>>>(N, Rows.data(), Out.data()); });
}

static const Registration Registered("memory-fixed", run);
