// Forces between atoms, by a list of neighbours. The fourth coordinate is an
// atom's kind, which indexes a table of strengths.

#include "../Harness.h"

using namespace bench;

__global__ void pairForces(const float4 *At, const int *Count,
                           const int *Neighbour, const float *Table,
                           float4 *Force, int N, int Kinds) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= N)
    return;
  float4 P = At[I], F = {};
  for (int J = 0; J < Count[I]; ++J) {
    float4 R = At[Neighbour[J * N + I]];
    float X = P.x - R.x, Y = P.y - R.y, Z = P.z - R.z;
    float D = 1 / (X * X + Y * Y + Z * Z + 1), D3 = D * D * D;
    float S = D * D3 * fmaf(D * D, D, -0.5f) *
              Table[static_cast<int>(P.w) * Kinds + static_cast<int>(R.w)];
    F.x = fmaf(S, X, F.x);
    F.y = fmaf(S, Y, F.y);
    F.z = fmaf(S, Z, F.z);
  }
  Force[I] = F;
}

static void run(const Run &Bench) {
  const int Atoms = Bench.size(1 << 19, 300), Kinds = 4;
  auto Value = randomValues(1);
  Buffer<float4> At(Atoms, [&](int I) {
    return float4{Value(I), Value(I + 1), Value(I + 2),
                  static_cast<float>(I % Kinds)};
  });
  Buffer<int> Count(Atoms, [](int I) { return 28 + I % 5; });
  Buffer<int> Neighbour(
      32 * Atoms, [&](int I) { return (I % Atoms + I / Atoms * 7) % Atoms; });
  Buffer<float> Table(Kinds * Kinds, randomValues(2));
  Buffer<float4> Force(Atoms);
  Bench.timeKernel(Force, [&] {
    pairForces<<<blocksFor(Atoms, 128), 128>>>(At.data(), Count.data(),
                                               Neighbour.data(), Table.data(),
                                               Force.data(), Atoms, Kinds);
  });
}

static const Registration Registered("irregular-pair-forces", run);
