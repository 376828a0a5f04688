#include "Runtime/Graph/Outline.h"

#include <unordered_map>

namespace gpubounds {

/// CU_GRAPH_NODE_TYPE_CONDITIONAL, which is new in CUDA 12.3.
constexpr int ConditionalNode = 13;

Outline::Outline(const Driver &Cuda, CUgraph Graph) {
  if (!Cuda.NodeDependencies || !add(Cuda, Graph, nullptr))
    Kernels.clear(), Parts.clear();
}

bool Outline::add(const Driver &Cuda, CUgraph Graph, CUgraphNode Parent) {
  size_t Count = 0;
  if (Cuda.cuGraphGetNodes(Graph, nullptr, &Count) != CUDA_SUCCESS)
    return false;
  std::vector<CUgraphNode> Nodes(Count), Before;
  if (Count &&
      Cuda.cuGraphGetNodes(Graph, Nodes.data(), &Count) != CUDA_SUCCESS)
    return false;
  std::unordered_map<CUgraphNode, size_t> Numbers;
  for (CUgraphNode Node : Nodes)
    Numbers.emplace(Node, Numbers.size());

  Part Own{Parent, Kernels.size()};
  std::vector<uint64_t> Edges;
  for (CUgraphNode Node : Nodes) {
    CUgraphNodeType Type{};
    if (Cuda.cuGraphNodeGetType(Node, &Type) != CUDA_SUCCESS ||
        Cuda.NodeDependencies(Node, nullptr, nullptr, &Count) != CUDA_SUCCESS)
      return false;
    Before.resize(Count), Edges.resize(Count);
    if (Count && Cuda.NodeDependencies(Node, Before.data(), Edges.data(),
                                       &Count) != CUDA_SUCCESS)
      return false;
    Own.Shape.insert(Own.Shape.end(), {size_t(Type), Count});
    for (CUgraphNode Other : Before)
      Own.Shape.push_back(Numbers[Other]);

    Allocates |= Type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    HasConditionals |= Type == ConditionalNode;
    if (Type == CU_GRAPH_NODE_TYPE_KERNEL)
      Kernels.push_back(Node);
    if (Type != CU_GRAPH_NODE_TYPE_GRAPH)
      continue;
    CUgraph Child = nullptr;
    if (Cuda.cuGraphChildGraphNodeGetGraph(Node, &Child) != CUDA_SUCCESS ||
        !add(Cuda, Child, Node))
      return false;
    Own.Shape.insert(Own.Shape.end(), Parts.back().Shape.begin(),
                     Parts.back().Shape.end());
  }
  Own.NumKernels = Kernels.size() - Own.FirstKernel;
  Parts.push_back(std::move(Own));
  return true;
}

} // namespace gpubounds
