// Counts triangles in a graph whose edges lead to higher numbers. A warp takes
// a node, and searches its sorted list for the neighbours of its neighbours.

#include "../Harness.h"
#include "../Warp.h"

using namespace bench;

__device__ inline bool contains(const int *Sorted, int Length, int Wanted) {
  int Low = 0, High = Length - 1;
  while (Low <= High) {
    int Middle = (Low + High) / 2, Found = Sorted[Middle];
    if (Found == Wanted)
      return true;
    if (Found < Wanted)
      Low = Middle + 1;
    else
      High = Middle - 1;
  }
  return false;
}

__global__ void countTriangles(int Nodes, const int *__restrict__ EdgeStart,
                               const int *__restrict__ Neighbours,
                               int *__restrict__ Triangles) {
  int Node = (blockIdx.x * blockDim.x + threadIdx.x) / WarpSize;
  int Lane = threadIdx.x % WarpSize;
  if (Node >= Nodes)
    return;
  const int *Mine = Neighbours + EdgeStart[Node];
  int Degree = EdgeStart[Node + 1] - EdgeStart[Node], Count = 0;
  for (int I = 0; I < Degree; ++I) {
    int Other = Mine[I], End = EdgeStart[Other + 1];
    for (int Edge = EdgeStart[Other] + Lane; Edge < End; Edge += WarpSize)
      Count += contains(Mine, Degree, Neighbours[Edge]);
  }
  for (int Offset = WarpSize / 2; Offset > 0; Offset /= 2)
    Count += __shfl_down_sync(AllLanes, Count, Offset);
  if (Lane == 0)
    Triangles[Node] = Count;
}

static void run(const Run &Bench) {
  const int Nodes = Bench.size(1 << 16, 100);
  auto Extra = randomIndices(1, 33), Gap = randomIndices(2, 8);
  std::vector<int> Starts = {0}, Targets;
  for (int Node = 0; Node < Nodes; ++Node) {
    for (int Left = 8 + Extra(Node), Next = Node; Left > 0; --Left) {
      Next += 1 + Gap(Targets.size());
      if (Next < Nodes)
        Targets.push_back(Next);
    }
    Starts.push_back(Targets.size());
  }
  Buffer<int> EdgeStart(Starts);
  Buffer<int> Neighbours(Targets);
  Buffer<int> Triangles(Nodes);
  Bench.timeKernel(Triangles, [&] {
    countTriangles<<<blocksFor(Nodes * WarpSize, 256), 256>>>(
        Nodes, EdgeStart.data(), Neighbours.data(), Triangles.data());
  });
}

static const Registration Registered("irregular-triangle-count", run);
