// Trilinear samples of a volume along rays. The positions are floats, and are
// clamped as floats.

#include "../Harness.h"

using namespace bench;

__device__ inline float blend(float From, float To, float Part) {
  return fmaf(Part, To - From, From);
}

__global__ void sampleVolume(const float *Volume, float *Out, int Side,
                             int Steps) {
  float X = threadIdx.x * 0.9f, Y = blockIdx.x % 256 * 0.9f, Sum = 0;
  unsigned Slice = blockIdx.x / 256;
  float Z = Slice;
  for (int S = 0; S < Steps; ++S, Z += 0.7f, X += 0.05f) {
    float Cx = fminf(X, Side - 1.01f), Cy = fminf(Y, Side - 1.01f),
          Cz = fminf(Z, Side - 1.01f);
    int I = Cx, J = Cy, K = Cz;
    float U = Cx - I, V = Cy - J, W = Cz - K;
    auto Line = [&](int B, int C) {
      const float *P = Volume + (C * Side + B) * Side + I;
      return blend(P[0], P[1], U);
    };
    float Near = blend(Line(J, K), Line(J + 1, K), V);
    float Far = blend(Line(J, K + 1), Line(J + 1, K + 1), V);
    Sum += blend(Near, Far, W);
  }
  int Thread = blockIdx.x * blockDim.x + threadIdx.x;
  Out[Thread] = Sum;
}

static void run(const Run &Bench) {
  const int Side = Bench.size(256, 12), Steps = Bench.size(200, 20);
  const int Blocks = Bench.size(2048, 3);
  Buffer<float> Volume(Side * Side * Side, randomValues(1));
  Buffer<float> Out(Blocks * 256);
  Bench.timeKernel(Out, [&] {
    sampleVolume<<<Blocks, 256>>>(Volume.data(), Out.data(), Side, Steps);
  });
}

static const Registration Registered("irregular-sample-volume", run);
