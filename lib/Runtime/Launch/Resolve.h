// Stage 2 of a launch: reads its arguments, and gives its pointers bounds.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Launch/Contract.h"

namespace gpubounds {

/// What the stages hand on. It is used again, so that a launch allocates
/// nothing.
struct Workspace {
  LaunchFacts Launch;
  Resolution Bounds;
  LiveMemory::Cache Recent;
  std::vector<Wide> Values;
  std::vector<uint64_t> Extras;
  std::vector<void *> Arguments;
};

class Resolver {
public:
  Resolver(const Driver &Cuda, Allocations &Memory)
      : Cuda(Cuda), Memory(Memory) {}

  /// Fills in \p Work's bounds, and its launch, whose header must be set.
  void resolve(const Context &In, const LoadedKernel &K, void **Arguments,
               ContractMemo &Memo, Workspace &Work) const;
  /// The launch goes into a graph, and is resolved later.
  void noteCapture(const Context &In, const LoadedKernel &K,
                   void **Arguments) const;

private:
  const Driver &Cuda;
  Allocations &Memory;
};

} // namespace gpubounds
