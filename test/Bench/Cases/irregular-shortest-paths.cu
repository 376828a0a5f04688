// One step of a search for shortest paths. A block scans the degrees of its
// part of the frontier, and then shares out the edges evenly among its threads.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

constexpr int BlockSize = 256, Warps = BlockSize / WarpSize;

__global__ void relaxFrontier(int Active, const int *Frontier,
                              const int *EdgeStart, const int *Neighbours,
                              const int *Weights, const int *Distance,
                              int *NextDistance) {
  __shared__ int Before[BlockSize], FirstEdge[BlockSize], Reached[BlockSize];
  __shared__ int WarpTotals[Warps];
  int T = threadIdx.x, Lane = T % WarpSize, Warp = T / WarpSize;
  int I = blockIdx.x * BlockSize + T, Degree = 0;
  if (I < Active) {
    int Node = Frontier[I];
    FirstEdge[T] = EdgeStart[Node];
    Degree = EdgeStart[Node + 1] - FirstEdge[T];
    Reached[T] = Distance[Node];
  }

  int Scan = Degree;
  for (int Offset = 1; Offset < WarpSize; Offset *= 2) {
    int Lower = __shfl_up_sync(AllLanes, Scan, Offset);
    if (Lane >= Offset)
      Scan += Lower;
  }
  if (Lane == WarpSize - 1)
    WarpTotals[Warp] = Scan;
  __syncthreads();
  int Total = 0;
  for (int W = 0; W < Warps; ++W) {
    if (W == Warp)
      Before[T] = Total + Scan - Degree;
    Total += WarpTotals[W];
  }
  __syncthreads();

  for (int Item = T; Item < Total; Item += BlockSize) {
    int Owner = 0;
    for (int Step = BlockSize / 2; Step > 0; Step /= 2)
      if (Before[Owner + Step] <= Item)
        Owner += Step;
    int Edge = FirstEdge[Owner] + Item - Before[Owner];
    int Target = Neighbours[Edge], Length = Reached[Owner] + Weights[Edge];
    if (Length < Distance[Target])
      atomicMin(&NextDistance[Target], Length);
  }
}

static void run(const Run &Bench) {
  const int Nodes = Bench.size(1 << 21, 600), Active = Nodes / 2;
  // One node in 64 is a hub.
  auto Few = randomIndices(1, 16), Many = randomIndices(2, 512);
  std::vector<int> Starts(Nodes + 1);
  for (int Node = 0; Node < Nodes; ++Node)
    Starts[Node + 1] =
        Starts[Node] + (randomAt(3, Node) % 64 ? Few(Node) : Many(Node));
  Buffer<int> Frontier(Active,
                       [](int I) { return 2 * I + randomAt(4, I) % 2; });
  Buffer<int> EdgeStart(Starts);
  Buffer<int> Neighbours(Starts[Nodes], randomIndices(5, Nodes));
  Buffer<int> Weights(Starts[Nodes], randomIndices(6, 64));
  Buffer<int> Distance(Nodes, randomIndices(7, 1000));
  Buffer<int> NextDistance(Nodes, randomIndices(7, 1000));
  Bench.timeKernel(NextDistance, [&] {
    relaxFrontier<<<blocksFor(Active, BlockSize), BlockSize>>>(
        Active, Frontier.data(), EdgeStart.data(), Neighbours.data(),
        Weights.data(), Distance.data(), NextDistance.data());
  });
}

static const Registration Registered("irregular-shortest-paths", run);
