// The nodes of a graph and its children that touch memory, and the shape that
// they are in.
#pragma once

#include "Runtime/Driver.h"

#include <map>
#include <vector>

namespace gpubounds {

/// CU_GRAPH_NODE_TYPE_CONDITIONAL, which is new in CUDA 12.3.
constexpr int ConditionalNode = 13;

/// The driver tells a conditional node's bodies only when the node is made.
struct Conditional {
  CUgraph Owner;
  std::vector<CUgraph> Bodies;
};
using Conditionals = std::map<CUgraphNode, Conditional>;

struct Outline {
  /// A kernel, a copy or a fill.
  struct Step : CapturedNode {
    CUgraphNodeType Type;
    uint32_t Number;
    bool IsConditional;
  };
  /// A child graph, or with a null node the whole graph.
  struct Part {
    CUgraphNode Node = nullptr;
    size_t FirstStep = 0;
    /// Each node's type and dependencies. If two graphs have the same, an
    /// update pairs their steps in order.
    std::vector<size_t> Shape;
    size_t NumSteps = 0;
  };

  Outline() = default;
  /// It has no parts if the driver would not describe \p Graph.
  Outline(const Driver &Cuda, CUgraph Graph, const Conditionals &Known);

  std::vector<Step> Steps;
  std::vector<Part> Parts; ///< The whole comes last.
  bool Allocates = false, HasUnknownBodies = false;

private:
  bool add(const Driver &Cuda, CUgraph Graph, CUgraphNode Parent,
           const Conditionals &Known, bool IsConditional);

  uint32_t NumNodes = 0;
};

} // namespace gpubounds
