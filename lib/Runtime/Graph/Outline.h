// The kernel nodes of a graph and its children, and the shape that they are in.
#pragma once

#include "Runtime/Driver.h"

#include <vector>

namespace gpubounds {

struct Outline {
  /// A child graph, or with a null node the whole graph.
  struct Part {
    CUgraphNode Node = nullptr;
    size_t FirstKernel = 0;
    /// Each node's type and dependencies. If two graphs have the same, an
    /// update pairs their kernels in order.
    std::vector<size_t> Shape;
    size_t NumKernels = 0;
  };

  Outline() = default;
  /// It has no parts if the driver would not describe \p Graph.
  Outline(const Driver &Cuda, CUgraph Graph);

  std::vector<CUgraphNode> Kernels;
  std::vector<Part> Parts; ///< The whole comes last.
  bool Allocates = false, HasConditionals = false;

private:
  bool add(const Driver &Cuda, CUgraph Graph, CUgraphNode Parent);
};

} // namespace gpubounds
