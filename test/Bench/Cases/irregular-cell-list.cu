// Pressure and viscosity in smoothed-particle hydrodynamics. The particles are
// sorted by cell, and each visits the 27 cells around its position.

#include "../Harness.h"

using namespace bench;

struct Particles {
  const float4 *Position; ///< With the pressure.
  const float4 *Velocity;
  const int *CellStart;
  int Count;
  int3 Cells;
  float Radius, Viscosity;
};

__global__ void fluidForces(Particles Fluid, float4 *Force) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I >= Fluid.Count)
    return;
  float4 P = Fluid.Position[I], V = Fluid.Velocity[I], F = {};
  int3 Cells = Fluid.Cells;
  int Cx = floorf(P.x / Fluid.Radius), Cy = floorf(P.y / Fluid.Radius),
      Cz = floorf(P.z / Fluid.Radius);
  for (int Z = max(Cz - 1, 0); Z <= min(Cz + 1, Cells.z - 1); ++Z) {
    for (int Y = max(Cy - 1, 0); Y <= min(Cy + 1, Cells.y - 1); ++Y) {
      for (int X = max(Cx - 1, 0); X <= min(Cx + 1, Cells.x - 1); ++X) {
        int Cell = (Z * Cells.y + Y) * Cells.x + X;
        int End = Fluid.CellStart[Cell + 1];
        for (int J = Fluid.CellStart[Cell]; J < End; ++J) {
          float4 Q = Fluid.Position[J];
          float Dx = P.x - Q.x, Dy = P.y - Q.y, Dz = P.z - Q.z;
          float Overlap =
              Fluid.Radius * Fluid.Radius - (Dx * Dx + Dy * Dy + Dz * Dz);
          if (J == I || Overlap <= 0)
            continue;
          float4 W = Fluid.Velocity[J];
          float Push = (P.w + Q.w) * Overlap, Drag = Fluid.Viscosity;
          F.x = fmaf(Overlap, Push * Dx + Drag * (W.x - V.x), F.x);
          F.y = fmaf(Overlap, Push * Dy + Drag * (W.y - V.y), F.y);
          F.z = fmaf(Overlap, Push * Dz + Drag * (W.z - V.z), F.z);
          F.w = fmaf(Overlap * Overlap, Overlap, F.w);
        }
      }
    }
  }
  Force[I] = F;
}

static void run(const Run &Bench) {
  const int Side = Bench.size(36, 4), Cells = Side * Side * Side;
  std::vector<int> Starts = randomRowStarts(1, Cells, 4, 12);
  auto Value = randomValues(2);
  auto Within = [&](int Low, int I) { return Low + (Value(I) + 1) / 2; };
  std::vector<float4> Places;
  for (int Cell = 0; Cell < Cells; ++Cell)
    for (int I = Starts[Cell]; I < Starts[Cell + 1]; ++I)
      Places.push_back(
          {Within(Cell % Side, 4 * I), Within(Cell / Side % Side, 4 * I + 1),
           Within(Cell / Side / Side, 4 * I + 2), Value(4 * I + 3)});
  const int Count = Starts[Cells];
  auto Speed = randomValues(3);
  Buffer<float4> Position(Places);
  Buffer<float4> Velocity(Count, [&](int I) {
    return float4{Speed(3 * I), Speed(3 * I + 1), Speed(3 * I + 2), 0};
  });
  Buffer<int> CellStart(Starts);
  Buffer<float4> Force(Count);
  Particles Fluid = {Position.data(),
                     Velocity.data(),
                     CellStart.data(),
                     Count,
                     {Side, Side, Side},
                     1,
                     0.25f};
  Bench.timeKernel(Force, [&] {
    fluidForces<<<blocksFor(Count, 128), 128>>>(Fluid, Force.data());
  });
}

static const Registration Registered("irregular-cell-list", run);
