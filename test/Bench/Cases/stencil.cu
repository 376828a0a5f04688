// Five points in two dimensions, with a guard for the border.

#include "../Harness.h"

using namespace bench;

__global__ void stencil(int Width, int Height, const float *In, float *Out) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  if (X >= Width || Y >= Height)
    return;
  int I = Y * Width + X;
  if (X > 0 && X < Width - 1 && Y > 0 && Y < Height - 1)
    Out[I] = 0.5f * In[I] +
             0.125f * (In[I - 1] + In[I + 1] + In[I - Width] + In[I + Width]);
  else
    Out[I] = In[I];
}

static void run(const Run &Bench) {
  const int Width = Bench.size(8192, 50), Height = Bench.size(4096, 20);
  Buffer<float> In(Width * Height, randomValues(1));
  Buffer<float> Out(Width * Height);
  dim3 Block(32, 8);
  dim3 Grid(blocksFor(Width, 32), blocksFor(Height, 8));
  Bench.timeKernel(Out, [&] {
    stencil<<<Grid, Block>>>(Width, Height, In.data(), Out.data());
  });
}

static const Registration Registered("stencil", run);
