// The process's real memory, for the rules of Bounds.h.
#pragma once

#include "Runtime/Memory/RecentAnswers.h"

namespace gpubounds {

/// The device of the current context.
struct Gpu {
  int Ordinal = 0, NumProcessors = 0;
  bool ReachesPageableMemory = true;
};

/// Whether the host can read at \p Address.
bool isHostMemory(uint64_t Address);

class LiveMemory final : public MemoryMap {
public:
  /// \p InGraph is the kernel, if it is a graph's.
  LiveMemory(const Driver &Cuda, Allocations &All, Gpu From,
             RecentAnswers *Recent = nullptr, const void *InGraph = nullptr)
      : Cuda(Cuda), All(All), From(From), Recent(Recent), InGraph(InGraph) {}

  /// The kernel is being captured with \p Pointer.
  void noteCapture(uint64_t Pointer);
  /// Whether freed memory at \p Address, which the driver does not know, can be
  /// nothing else by now.
  bool isStillGone(uint64_t Address) const;

  std::optional<Allocation> holding(uint64_t Address) override {
    return All.holding(Address);
  }
  uint64_t idAt(uint64_t Address) override {
    return Recent ? Recent->idAt(Address, All) : All.idAt(Address);
  }
  PointerState stateOf(const Allocation &A) override;
  std::optional<Allocation> preceding(uint64_t Address) override {
    return All.preceding(Address);
  }
  std::optional<Allocation> following(uint64_t Address) override {
    return All.following(Address);
  }
  std::optional<Allocation> goneFrom(uint64_t Address) override;
  std::optional<Allocation> joined(const Allocation &A) override {
    return All.joined(A);
  }
  bool isOnHost(uint64_t Address) override { return isHostMemory(Address); }
  bool reachesPageableMemory() override { return From.ReachesPageableMemory; }
  bool hasFailedAllocation() override { return All.lastFailure().has_value(); }
  bool hasRegions() override { return All.regions().numChanges(); }
  RegionsAround regionsAt(uint64_t Pointer, const Allocation &Block) override {
    return All.regions().around(Pointer, Block, /*AfterReplays=*/!InGraph);
  }
  bool isInGraph() override { return InGraph; }
  std::optional<RegionReach> captured(uint64_t Pointer,
                                      const Allocation &Block) override {
    return All.regions().captured(InGraph, Pointer, Block);
  }
  void locate(uint64_t Pointer, Buffer &Found) override;

private:
  bool isReachable(uint64_t Address) const;

  const Driver &Cuda;
  Allocations &All;
  Gpu From;
  RecentAnswers *Recent;
  const void *InGraph;
};

} // namespace gpubounds
