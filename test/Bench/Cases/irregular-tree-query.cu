// Counts the leaves of an interval tree that lie near each key, with a stack
// for each thread.

#include "../Harness.h"

using namespace bench;

struct Node {
  float Low, High;
  int Left, Right;
};

__global__ void treeQuery(const Node *Nodes, const float *Keys, int *Hits,
                          int N) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  int Stack[32], Top = 1, Found = 0;
  if (I >= N)
    return;
  float Key = Keys[I];
  Stack[0] = 0;
  while (Top) {
    Node Here = Nodes[Stack[--Top]];
    if (Key + 4 < Here.Low || Key - 4 > Here.High)
      continue;
    if (Here.Left < 0) {
      ++Found;
    } else {
      Stack[Top++] = Here.Left;
      Stack[Top++] = Here.Right;
    }
  }
  Hits[I] = Found;
}

static void run(const Run &Bench) {
  const int Leaves = Bench.size(1 << 16, 16), N = 32 * Leaves;
  std::vector<Node> Tree(2 * Leaves - 1);
  for (int I = 0; I < Leaves; ++I)
    Tree[Leaves - 1 + I] = {I + 0.0f, I + 1.0f, -1, -1};
  for (int I = Leaves - 2; I >= 0; --I)
    Tree[I] = {Tree[2 * I + 1].Low, Tree[2 * I + 2].High, 2 * I + 1, 2 * I + 2};
  Buffer<Node> Nodes(Tree);
  Buffer<float> Keys(N, [](int I) { return I / 32.0f; });
  Buffer<int> Hits(N);
  Bench.timeKernel(Hits, [&] {
    treeQuery<<<blocksFor(N, 128), 128>>>(Nodes.data(), Keys.data(),
                                          Hits.data(), N);
  });
}

static const Registration Registered("irregular-tree-query", run);
