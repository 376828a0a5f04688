// What one context's tables of pointers say. It follows the allocations and the
// regions by their changes, and asks the driver for what was changed unseen.
#pragma once

#include "Runtime/Memory/LiveMemory.h"
#include "Runtime/Memory/SpacedRanges.h"

#include <chrono>
#include <set>

namespace gpubounds {

class TableContent {
public:
  TableContent(const Driver &Cuda, Allocations &Memory, Gpu From,
               uint64_t ContextId)
      : Cuda(Cuda), Memory(Memory), From(From), ContextId(ContextId) {}

  /// For a launch that is made now. \p Recent may be null.
  void update(RecentAnswers *Recent);
  /// From now on it holds no regions.
  void dropRegions() { HasRegions = false; }

  const SpacedRanges &ranges() const { return Ranges; }
  /// Then a launch has no time to test them all.
  bool hasMany() const;
  /// Whether a size may be out of date.
  bool isProvisional() const { return hasMany() && !Memory.SeesAll; }

private:
  /// What a table says about one allocation.
  struct Claim {
    Allocation What;
    bool IsForeign = false; ///< It is another context's, or another device's.
    bool IsShielded = false, IsGone = false;
    PointerState State = PointerState::Unknown;
    /// The start of a live allocation that ends at this one.
    uint64_t Border = 0;

    /// It takes in the padding.
    abi::PointerRange range() const;
  };

  void touch(const Claim &C);
  void retest(Claim &C, LiveMemory &Live);
  void followAllocations();
  void addGone(const Allocation &A);
  void dropGone();
  void retestSome(LiveMemory &Live);
  template <class Function>
  void forClaimsMeeting(const abi::PointerRange &R, Function Visit) const;
  void followRegions();
  void rewrite(uint64_t First, uint64_t Last);

  const Driver &Cuda;
  Allocations &Memory;
  const Gpu From;
  const uint64_t ContextId;

  std::map<uint64_t, Claim> Claims; ///< By start, as are the next two.
  std::vector<uint64_t> Gone;
  /// Those that calls elsewhere may change, and whose faults the host does not
  /// confirm. They are tested after each change.
  std::set<uint64_t> Unsteady;
  SpacedRanges::List Parts; ///< Of regions.
  /// The first pointers of the ranges that may have changed.
  std::vector<uint64_t> Touched;
  SpacedRanges Ranges;

  uint64_t NumChanges = 0, NumEdits = 0, NumRegionChanges = 0;
  bool HasRegions = true;
  unsigned LaunchesSinceChange = 0, LaunchesToRest = 0;
  uint64_t NextToTest = 0;
  std::chrono::steady_clock::time_point LastTested =
      std::chrono::steady_clock::now();
};

} // namespace gpubounds
