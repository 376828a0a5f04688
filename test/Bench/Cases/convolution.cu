// A direct 3 x 3 convolution over channels, with guards in place of padding.

#include "../Harness.h"

using namespace bench;

constexpr int Taps = 3;

// Images are [image][channel][y][x], and weights [filter][channel][y][x].
__global__ void convolve(int Channels, int Filters, int Height, int Width,
                         const float *In, const float *Weights, float *Out) {
  int X = blockIdx.x * blockDim.x + threadIdx.x;
  int Y = blockIdx.y * blockDim.y + threadIdx.y;
  int Image = blockIdx.z / Filters, Filter = blockIdx.z % Filters;
  if (X >= Width || Y >= Height)
    return;
  float Sum = 0;
  for (int C = 0; C < Channels; ++C)
    for (int R = 0; R < Taps; ++R)
      for (int S = 0; S < Taps; ++S) {
        int InY = Y + R - Taps / 2, InX = X + S - Taps / 2;
        if (InY >= 0 && InY < Height && InX >= 0 && InX < Width)
          Sum += In[((Image * Channels + C) * Height + InY) * Width + InX] *
                 Weights[((Filter * Channels + C) * Taps + R) * Taps + S];
      }
  Out[((Image * Filters + Filter) * Height + Y) * Width + X] = Sum;
}

static void run(const Run &Bench) {
  const int Images = Bench.size(8, 2), Channels = Bench.size(32, 3);
  const int Filters = Bench.size(32, 2);
  const int Height = Bench.size(112, 10), Width = Bench.size(112, 20);
  Buffer<float> In(Images * Channels * Height * Width, randomValues(1));
  Buffer<float> Weights(Filters * Channels * Taps * Taps, randomValues(2));
  Buffer<float> Out(Images * Filters * Height * Width);
  dim3 Block(16, 16);
  dim3 Grid(blocksFor(Width, 16), blocksFor(Height, 16), Images * Filters);
  Bench.timeKernel(Out, [&] {
    convolve<<<Grid, Block>>>(Channels, Filters, Height, Width, In.data(),
                              Weights.data(), Out.data());
  });
}

static const Registration Registered("convolution", run);
