// A block per row: three strided passes, with two reductions between them.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

__global__ void softmax(int Cols, const float *In, float *Out) {
  __shared__ float Maxima[WarpSize], Sums[WarpSize];
  int Warp = threadIdx.x / WarpSize, Lane = threadIdx.x % WarpSize;
  int Warps = blockDim.x / WarpSize;
  const float *X = In + blockIdx.x * Cols;
  float *Y = Out + blockIdx.x * Cols;

  float Max = -INFINITY;
  for (int I = threadIdx.x; I < Cols; I += blockDim.x)
    Max = fmaxf(Max, X[I]);
  Max = warpMax(Max);
  if (Lane == 0)
    Maxima[Warp] = Max;
  __syncthreads();
  Max = warpMax(Lane < Warps ? Maxima[Lane] : -INFINITY);

  // Unlike expf, __expf ends in no product that the sum could be fused with.
  float Sum = 0;
  for (int I = threadIdx.x; I < Cols; I += blockDim.x)
    Sum += __expf(X[I] - Max);
  Sum = warpSum(Sum);
  if (Lane == 0)
    Sums[Warp] = Sum;
  __syncthreads();
  float Scale = 1 / warpSum(Lane < Warps ? Sums[Lane] : 0);

  for (int I = threadIdx.x; I < Cols; I += blockDim.x)
    Y[I] = __expf(X[I] - Max) * Scale;
}

static void run(const Run &Bench) {
  const int Rows = Bench.size(8192, 3), Cols = Bench.size(4096, 300);
  Buffer<float> In(Rows * Cols, randomValues(1));
  Buffer<float> Out(Rows * Cols);
  Bench.timeKernel(
      Out, [&] { softmax<<<Rows, 256>>>(Cols, In.data(), Out.data()); });
}

static const Registration Registered("softmax", run);
