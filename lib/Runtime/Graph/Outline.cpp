#include "Runtime/Graph/Outline.h"

#include <unordered_map>

namespace gpubounds {

Outline::Outline(const Driver &Cuda, CUgraph Graph, const Conditionals &Known) {
  if (!Cuda.NodeDependencies || !add(Cuda, Graph, nullptr, Known, false))
    Steps.clear(), Parts.clear();
}

bool Outline::add(const Driver &Cuda, CUgraph Graph, CUgraphNode Parent,
                  const Conditionals &Known, bool IsConditional) {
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

  Part Own{Parent, Steps.size()};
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
    if (Type == CU_GRAPH_NODE_TYPE_KERNEL ||
        Type == CU_GRAPH_NODE_TYPE_MEMCPY || Type == CU_GRAPH_NODE_TYPE_MEMSET)
      Steps.push_back({{Graph, Node}, Type, NumNodes, IsConditional});
    ++NumNodes;
    std::vector<CUgraph> Children;
    if (Type == CU_GRAPH_NODE_TYPE_GRAPH &&
        Cuda.cuGraphChildGraphNodeGetGraph(Node, &Children.emplace_back()) !=
            CUDA_SUCCESS)
      return false;
    if (Type == ConditionalNode) {
      auto It = Known.find(Node);
      if (It != Known.end() && It->second.Owner == Graph)
        Children = It->second.Bodies;
      HasUnknownBodies |= Children.empty();
    }
    for (CUgraph Child : Children) {
      if (!add(Cuda, Child, Node, Known,
               IsConditional || Type == ConditionalNode))
        return false;
      Own.Shape.insert(Own.Shape.end(), Parts.back().Shape.begin(),
                       Parts.back().Shape.end());
    }
  }
  Own.NumSteps = Steps.size() - Own.FirstStep;
  Parts.push_back(std::move(Own));
  return true;
}

} // namespace gpubounds
