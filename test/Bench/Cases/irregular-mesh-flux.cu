// Rusanov's flux for the Euler equations, on an unstructured mesh of
// tetrahedra. A thread sums over the faces of one cell. A negative neighbour is
// a boundary.

#include "../Harness.h"

using namespace bench;

constexpr int Faces = 4, Variables = 5, Wall = -1, FarField = -2;

/// Density, three components of momentum, and energy.
struct State {
  double Of[Variables];
};

__device__ inline State loadState(const double *States, int Cells, int Cell) {
  State Loaded;
  for (int V = 0; V < Variables; ++V)
    Loaded.Of[V] = States[V * Cells + Cell];
  return Loaded;
}

/// Adds the flux of \p U through a face, and returns its fastest wave's speed.
__device__ inline double addFlux(const State &U, const double *Normal,
                                 double Area, double Gamma, double *Sum) {
  double Volume = 1 / U.Of[0], Across = 0, Kinetic = 0;
  for (int D = 0; D < 3; ++D) {
    Across += U.Of[1 + D] * Volume * Normal[D];
    Kinetic += 0.5 * U.Of[1 + D] * U.Of[1 + D] * Volume;
  }
  double Pressure = (Gamma - 1) * (U.Of[4] - Kinetic);
  Sum[0] += U.Of[0] * Across;
  for (int D = 0; D < 3; ++D)
    Sum[1 + D] += U.Of[1 + D] * Across + Pressure * Normal[D];
  Sum[4] += (U.Of[4] + Pressure) * Across;
  return fma(sqrt(Gamma * Pressure * Volume), Area, fabs(Across));
}

__global__ void meshFlux(int Cells, double Gamma, State Outside,
                         const int *Neighbours, const double *Normals,
                         const double *States, double *Residuals) {
  int Cell = blockIdx.x * blockDim.x + threadIdx.x;
  if (Cell >= Cells)
    return;
  State Mine = loadState(States, Cells, Cell);
  double Sum[Variables] = {};
  for (int Face = 0; Face < Faces; ++Face) {
    double Normal[3], Square = 0;
    for (int D = 0; D < 3; ++D) {
      Normal[D] = Normals[(Face * 3 + D) * Cells + Cell];
      Square += Normal[D] * Normal[D];
    }
    int Neighbour = Neighbours[Face * Cells + Cell];
    State Other = Outside;
    if (Neighbour >= 0) {
      Other = loadState(States, Cells, Neighbour);
    } else if (Neighbour == Wall) {
      Other = Mine;
      for (int D = 0; D < 3; ++D)
        Other.Of[1 + D] = -Mine.Of[1 + D];
    }
    double Area = sqrt(Square);
    double Inner = addFlux(Mine, Normal, Area, Gamma, Sum);
    double Outer = addFlux(Other, Normal, Area, Gamma, Sum);
    for (int V = 0; V < Variables; ++V)
      Sum[V] = fma(fmax(Inner, Outer), Mine.Of[V] - Other.Of[V], Sum[V]);
  }
  for (int V = 0; V < Variables; ++V)
    Residuals[V * Cells + Cell] = 0.5 * Sum[V];
}

static void run(const Run &Bench) {
  const int Cells = Bench.size(1 << 21, 300);
  // As after a renumbering, neighbours are near. One face in 32 is a boundary.
  auto Near = randomIndices(1, 256);
  Buffer<int> Neighbours(Faces * Cells, [&](int I) {
    if (randomAt(2, I) % 32 == 0)
      return I % 2 ? Wall : FarField;
    return (I + Cells - 128 + Near(I)) % Cells;
  });
  Buffer<double> Normals(Faces * 3 * Cells, randomValues(3));
  // Densities of 1 or 2, and this Gamma, keep exact every product outside fma.
  const double Gamma = 1.5;
  auto Value = randomValues(4);
  Buffer<double> States(Variables * Cells, [&](int I) -> double {
    if (I < Cells)
      return Value(I) < 0 ? 1 : 2;
    return I < 4 * Cells ? Value(I) : 4 + Value(I);
  });
  Buffer<double> Residuals(States.size());
  const State Outside = {{1, 0.5, 0, 0, 4}};
  Bench.timeKernel(Residuals, [&] {
    meshFlux<<<blocksFor(Cells, 192), 192>>>(Cells, Gamma, Outside,
                                             Neighbours.data(), Normals.data(),
                                             States.data(), Residuals.data());
  });
}

static const Registration Registered("irregular-mesh-flux", run);
