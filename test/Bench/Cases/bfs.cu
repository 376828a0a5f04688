// Breadth-first search, with a launch per level and a thread per node.

#include "../Harness.h"

using namespace bench;

constexpr int Unvisited = INT32_MAX;

__global__ void startSearch(int Nodes, int Source, int *Level) {
  int Node = blockIdx.x * blockDim.x + threadIdx.x;
  if (Node < Nodes)
    Level[Node] = Node == Source ? 0 : Unvisited;
}

__global__ void visitLevel(int Nodes, int Depth, const int *EdgeStart,
                           const int *Neighbours, int *Level, int *Deepest) {
  int Node = blockIdx.x * blockDim.x + threadIdx.x;
  if (Node >= Nodes || Level[Node] != Depth)
    return;
  int End = EdgeStart[Node + 1];
  for (int Edge = EdgeStart[Node]; Edge < End; ++Edge) {
    int Next = Neighbours[Edge];
    // Threads that race here all write the same value.
    if (Level[Next] == Unvisited) {
      Level[Next] = Depth + 1;
      *Deepest = Depth + 1;
    }
  }
}

static void run(const Run &Bench) {
  const int Nodes = Bench.size(1 << 21, 500), Blocks = blocksFor(Nodes, 256);
  std::vector<int> Starts = randomRowStarts(1, Nodes, 4, 12);
  Buffer<int> EdgeStart(Starts);
  Buffer<int> Neighbours(Starts[Nodes], randomIndices(2, Nodes));
  Buffer<int> Level(Nodes);
  Buffer<int> Deepest(1, zero);
  auto Start = [&] { startSearch<<<Blocks, 256>>>(Nodes, 0, Level.data()); };
  auto Visit = [&](int Depth) {
    visitLevel<<<Blocks, 256>>>(Nodes, Depth, EdgeStart.data(),
                                Neighbours.data(), Level.data(),
                                Deepest.data());
  };

  // A first search counts the levels, so that the timed ones never wait.
  int Levels = 0;
  Start();
  for (int Reached = 0; Reached == Levels; ++Levels) {
    Visit(Levels);
    check(cudaMemcpy(&Reached, Deepest.data(), sizeof(int),
                     cudaMemcpyDeviceToHost),
          "cudaMemcpy");
  }
  Bench.timeKernel(Level, [&] {
    Start();
    for (int Depth = 0; Depth < Levels; ++Depth)
      Visit(Depth);
  });
}

static const Registration Registered("bfs", run);
