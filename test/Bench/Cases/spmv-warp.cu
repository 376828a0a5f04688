// CSR, a warp per row: the lanes stride through bounds that come from memory.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

__global__ void spmvWarp(int Rows, const int *__restrict__ RowStart,
                         const int *__restrict__ Columns,
                         const float *__restrict__ Values,
                         const float *__restrict__ X, float *__restrict__ Y) {
  int Row = (blockIdx.x * blockDim.x + threadIdx.x) / WarpSize;
  int Lane = threadIdx.x % WarpSize;
  if (Row >= Rows)
    return;
  int End = RowStart[Row + 1];
  float Sum = 0;
  for (int J = RowStart[Row] + Lane; J < End; J += WarpSize)
    Sum += Values[J] * X[Columns[J]];
  Sum = warpSum(Sum);
  if (Lane == 0)
    Y[Row] = Sum;
}

static void run(const Run &Bench) {
  // Rows hold 32 to 224 entries, at random columns.
  const int Rows = Bench.size(1 << 17, 20);
  std::vector<int> Starts = randomRowStarts(1, Rows, 32, 224);
  Buffer<int> RowStart(Starts);
  Buffer<int> Columns(Starts[Rows], randomIndices(2, Rows));
  Buffer<float> Values(Starts[Rows], randomValues(3));
  Buffer<float> X(Rows, randomValues(4));
  Buffer<float> Y(Rows);
  Bench.timeKernel(Y, [&] {
    spmvWarp<<<blocksFor(Rows * WarpSize, 256), 256>>>(
        Rows, RowStart.data(), Columns.data(), Values.data(), X.data(),
        Y.data());
  });
}

static const Registration Registered("spmv-warp", run);
