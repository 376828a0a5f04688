// A warp per row, with a pass each for the mean, the variance and the output.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

__global__ void layerNorm(int Rows, int Cols, const float *__restrict__ In,
                          const float *__restrict__ Weight,
                          const float *__restrict__ Bias,
                          float *__restrict__ Out) {
  int Row = blockIdx.x * (blockDim.x / WarpSize) + threadIdx.x / WarpSize;
  int Lane = threadIdx.x % WarpSize;
  if (Row >= Rows)
    return;
  const float *X = In + Row * Cols;
  float *Y = Out + Row * Cols;

  float Sum = 0;
  for (int I = Lane; I < Cols; I += WarpSize)
    Sum += X[I];
  float Mean = warpSum(Sum) / Cols;

  // These products are inexact, so fmaf says how each is rounded.
  float Squares = 0;
  for (int I = Lane; I < Cols; I += WarpSize)
    Squares = fmaf(X[I] - Mean, X[I] - Mean, Squares);
  float Scale = rsqrtf(warpSum(Squares) / Cols + 1e-5f);

  for (int I = Lane; I < Cols; I += WarpSize)
    Y[I] = fmaf((X[I] - Mean) * Scale, Weight[I], Bias[I]);
}

static void run(const Run &Bench) {
  const int Rows = Bench.size(32768, 10), Cols = Bench.size(768, 100);
  Buffer<float> In(Rows * Cols, randomValues(1));
  Buffer<float> Weight(Cols, randomValues(2));
  Buffer<float> Bias(Cols, randomValues(3));
  Buffer<float> Out(Rows * Cols);
  Bench.timeKernel(Out, [&] {
    layerNorm<<<blocksFor(Rows * WarpSize, 256), 256>>>(
        Rows, Cols, In.data(), Weight.data(), Bias.data(), Out.data());
  });
}

static const Registration Registered("layer-norm", run);
