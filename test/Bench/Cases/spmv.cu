// CSR, a thread per row: the loop bounds and an index both come from memory.

#include "../Harness.h"

using namespace bench;

__global__ void spmv(int Rows, const int *RowStart, const int *Columns,
                     const float *Values, const float *X, float *Y) {
  int Row = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row < Rows) {
    float Sum = 0;
    for (int J = RowStart[Row]; J < RowStart[Row + 1]; ++J)
      Sum += Values[J] * X[Columns[J]];
    Y[Row] = Sum;
  }
}

static void run(const Run &Bench) {
  // Rows hold 8 to 24 entries, at random columns.
  const int Rows = Bench.size(1 << 20, 300);
  std::vector<int> Starts = randomRowStarts(1, Rows, 8, 24);
  Buffer<int> RowStart(Starts);
  Buffer<int> Columns(Starts[Rows], randomIndices(2, Rows));
  Buffer<float> Values(Starts[Rows], randomValues(3));
  Buffer<float> X(Rows, randomValues(4));
  Buffer<float> Y(Rows);
  Bench.timeKernel(Y, [&] {
    spmv<<<blocksFor(Rows, 256), 256>>>(Rows, RowStart.data(), Columns.data(),
                                        Values.data(), X.data(), Y.data());
  });
}

static const Registration Registered("spmv", run);
