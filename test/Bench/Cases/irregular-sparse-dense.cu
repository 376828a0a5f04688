// A CSR matrix times a dense one. A lane has one right-hand side, and column
// numbers are passed round the warp.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

__global__ void sparseTimesDense(const int *Start, const int *Column,
                                 const float *Value, const float *B, float *C,
                                 int Width) {
  int Thread = blockIdx.x * blockDim.x + threadIdx.x;
  int Row = Thread / WarpSize, Lane = threadIdx.x % WarpSize;
  float Sum = 0;
  for (int E = Start[Row]; E < Start[Row + 1]; E += WarpSize) {
    int Mine = E + Lane < Start[Row + 1] ? Column[E + Lane] : 0;
    float Weight = E + Lane < Start[Row + 1] ? Value[E + Lane] : 0;
    for (int J = 0; J < WarpSize; ++J)
      Sum += __shfl_sync(AllLanes, Weight, J) *
             B[__shfl_sync(AllLanes, Mine, J) * Width + Lane];
  }
  C[Row * Width + Lane] = Sum;
}

static void run(const Run &Bench) {
  const int Rows = Bench.size(1 << 17, 16), Columns = Bench.size(4096, 64);
  const int RowLength = 60, Width = WarpSize;
  Buffer<int> Start(Rows + 1, [&](int I) { return I * RowLength; });
  Buffer<int> Column(Rows * RowLength, [&](unsigned I) {
    return (I * 2654435761u >> 8) % Columns;
  });
  Buffer<float> Value(Column.size(), randomValues(1));
  Buffer<float> B(Columns * Width, randomValues(2));
  Buffer<float> C(Rows * Width);
  Bench.timeKernel(C, [&] {
    sparseTimesDense<<<Rows * WarpSize / 256, 256>>>(
        Start.data(), Column.data(), Value.data(), B.data(), C.data(), Width);
  });
}

static const Registration Registered("irregular-sparse-dense", run);
