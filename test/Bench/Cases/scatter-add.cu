// Adds each edge's features to its node, atomically, as a graph network does.

#include "../Harness.h"

using namespace bench;

__global__ void scatterAdd(int Edges, int Features, const int *Target,
                           const float *Messages, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < Edges * Features) {
    int Edge = I / Features, F = I % Features;
    atomicAdd(&Out[Target[Edge] * Features + F], Messages[I]);
  }
}

static void run(const Run &Bench) {
  const int Edges = Bench.size(1 << 20, 100), Nodes = Bench.size(1 << 16, 10);
  const int Features = 32;
  Buffer<int> Target(Edges, randomIndices(1, Nodes));
  // Their sums are exact, so the order of the additions does not show.
  Buffer<float> Messages(Edges * Features, randomValues(2));
  Buffer<float> Out(Nodes * Features, zero);
  Bench.timeKernel(Out, [&] {
    scatterAdd<<<blocksFor(Edges * Features, 256), 256>>>(
        Edges, Features, Target.data(), Messages.data(), Out.data());
  });
}

static const Registration Registered("scatter-add", run);
