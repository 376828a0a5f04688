// Finite elements with eight nodes: a gather, a dense product and a scatter.

#include "../Harness.h"

using namespace bench;

__global__ void elementProduct(const int *Mesh, const double *Stiffness,
                               const double *U, double *R, int Elements) {
  int E = blockIdx.x * blockDim.x + threadIdx.x, Node[8];
  if (E >= Elements)
    return;
  double Local[24];
  for (int A = 0; A < 8; ++A) {
    Node[A] = Mesh[A * Elements + E];
    for (int D = 0; D < 3; ++D)
      Local[3 * A + D] = U[3 * Node[A] + D];
  }
  for (int A = 0; A < 24; ++A) {
    double Sum = 0;
    for (int B = 0; B < 24; ++B)
      Sum += Stiffness[A * 24 + B] * Local[B];
    atomicAdd(&R[3 * Node[A / 3] + A % 3], Sum);
  }
}

static void run(const Run &Bench) {
  const int Elements = Bench.size(1 << 19, 200), Nodes = Elements + 600;
  Buffer<int> Mesh(8 * Elements,
                   [&](int I) { return I % Elements + I / Elements * 65; });
  Buffer<double> Stiffness(24 * 24, randomValues(1));
  Buffer<double> U(3 * Nodes, randomValues(2));
  Buffer<double> R(3 * Nodes, zero);
  Bench.timeKernel(R, [&] {
    elementProduct<<<blocksFor(Elements, 128), 128>>>(
        Mesh.data(), Stiffness.data(), U.data(), R.data(), Elements);
  });
}

static const Registration Registered("irregular-element-product", run);
