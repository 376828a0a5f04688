#include "Runtime/Memory/Bounds.h"

#include <gtest/gtest.h>

#include <numeric>

using namespace gpubounds;

namespace {

constexpr uint64_t Base = uint64_t(1) << 40;
using Found = std::optional<Allocation>;

/// Memory as a list, and a kernel that touches the same bytes through each
/// pointer.
class World final : public MemoryMap, PointerUses {
public:
  Allocation &allocate(uint64_t Start, uint64_t Bytes, bool IsPadded = false) {
    Allocation &A = Held[Start];
    A.Start = Start, A.Bytes = Bytes, A.Id = Held.size();
    A.IsSeen = true, A.IsPadded = IsPadded;
    return A;
  }
  static Allocation region(uint64_t Start, uint64_t Bytes) {
    Allocation A;
    A.Start = Start, A.Bytes = Bytes, A.Id = 1, A.Region = Start,
    A.IsSeen = true;
    return A;
  }

  /// "rule low high" for the first pointer, in bytes from Base.
  std::string resolve(const std::vector<uint64_t> &Pointers) {
    Buffers.clear();
    for (uint64_t Pointer : Pointers)
      Buffers.push_back({Pointer});
    std::vector<uint32_t> Passed(Pointers.size());
    std::iota(Passed.begin(), Passed.end(), 0);
    resolveBounds(Buffers, Passed, *this, *this, Result);
    return describe(Buffers[0]);
  }
  static std::string describe(const Buffer &B) {
    return name(B.By) + (B.Low == B.High ? " nothing"
                         : B.State == PointerState::Unknown
                             ? " anything"
                             : " " + toString(int64_t(B.Low - Base)) + " " +
                                   toString(int64_t(B.High - Base)));
  }

  std::map<uint64_t, Allocation> Held;
  Found Gone, Whole;
  std::optional<RegionsAround> Regions;
  std::optional<RegionReach> Captured;
  bool TakesArrays = false, MayBeOffset = false;
  bool IsOnHost = false, ReachesPageable = false, HasFailed = false,
       IsGraph = false;

  /// The bytes from the first pointer that the contract asks for.
  int64_t First = 0, End = 4;
  Variant IfItHolds = Variant::Original;
  bool IsCertain = false;
  std::optional<gpubounds::abi::PointerOrigin> Origin;
  void stepFrom(uint64_t From, bool IsNew = false) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    Origin = {1, nullptr, reinterpret_cast<void *>(From), IsNew};
  }

  std::vector<Buffer> Buffers;
  Resolution Result;

private:
  Found holding(uint64_t Address) override {
    Found A = preceding(Address);
    return A && Address < A->end() + Padding * A->IsPadded ? A : std::nullopt;
  }
  uint64_t idAt(uint64_t Address) override {
    return holding(Address).value_or(Allocation()).Id;
  }
  PointerState stateOf(const Allocation &A) override {
    return A.IsFreed  ? PointerState::Freed
           : A.Device ? PointerState::OnOtherDevice
                      : PointerState::Live;
  }
  Found preceding(uint64_t Address) override {
    auto It = Held.upper_bound(Address);
    return It == Held.begin() ? Found() : std::prev(It)->second;
  }
  Found following(uint64_t Address) override {
    auto It = Held.upper_bound(Address);
    return It == Held.end() ? Found() : It->second;
  }
  Found goneFrom(uint64_t) override { return Gone; }
  Found joined(const Allocation &) override { return Whole; }
  bool isOnHost(uint64_t) override { return IsOnHost; }
  bool reachesPageableMemory() override { return ReachesPageable; }
  bool hasFailedAllocation() override { return HasFailed; }
  bool hasRegions() override { return Regions.has_value(); }
  RegionsAround regionsAt(uint64_t, const Allocation &) override {
    return Regions.value_or(RegionsAround());
  }
  bool isInGraph() override { return IsGraph; }
  std::optional<RegionReach> captured(uint64_t, const Allocation &) override {
    return Captured;
  }

  bool mayBeOffset(uint32_t) override { return MayBeOffset; }
  Variant variant() override {
    const Buffer &B = Buffers[0];
    bool Holds = int64_t(B.Pointer + First - B.Low) >= 0 &&
                 int64_t(B.High - B.Pointer) >= End;
    return Holds ? IfItHolds : Variant::Full;
  }
  const gpubounds::abi::PointerOrigin *originOf(uint32_t Object) override {
    return Origin && !Object ? &*Origin : nullptr;
  }
  bool takesArrays() override { return TakesArrays; }
  uint32_t strideOf(uint32_t) override { return 4; }
  std::pair<uint64_t, uint64_t> touchedAhead(uint32_t) override {
    return {IsCertain ? First : gpubounds::abi::Anywhere, End - 4};
  }
};

TEST(Bounds, APointerBelongsToTheStartThatItWasSteppedFrom) {
  World W;
  W.allocate(Base, 1000, /*IsPadded=*/true);
  W.allocate(Base + 1536, 4000, /*IsPadded=*/true);
  W.stepFrom(Base);
  EXPECT_EQ(W.resolve({Base + 2000}), "base 0 1000");
  EXPECT_EQ(W.Result.ByContract, Variant::Full);
  EXPECT_TRUE(W.Result.Alternatives.empty());
  // A distance leads to a start.
  EXPECT_EQ(W.resolve({Base + 1536}), "own 1536 5536");
  // A base inside a buffer may have strayed there.
  W.stepFrom(Base + 4);
  EXPECT_EQ(W.resolve({Base + 2000}), "own 1536 5536");
}

TEST(Bounds, ANumberInNoBufferMayBeAnOffset) {
  World W;
  W.allocate(Base, 1000);
  W.MayBeOffset = W.IsOnHost = true;
  EXPECT_EQ(W.resolve({Base}), "own 0 1000");
  EXPECT_EQ(W.resolve({Base * 2}), "unknown anything");
  W.resolve({8});
  EXPECT_EQ(W.Buffers[0].Low, uint64_t(1) << 32);
  EXPECT_GT(W.Buffers[0].High, Base * 2);
}

TEST(Bounds, OnABorderOnlyANewPointerIsAStart) {
  World W;
  W.allocate(Base, 1024), W.allocate(Base + 1024, 1024);
  W.First = -4;
  EXPECT_EQ(W.resolve({Base + 1024}), "border 0 2048");
  W.stepFrom(Base + 1024);
  EXPECT_EQ(W.resolve({Base + 512}), "own 0 1024");
  W.stepFrom(Base + 1024, /*IsNew=*/true);
  EXPECT_EQ(W.resolve({Base + 1024}), "own 1024 2048");
  EXPECT_EQ(W.resolve({Base + 512}), "base 1024 2048");
}

TEST(Bounds, AnEndMayLieWhereAnotherBufferOnceDid) {
  World W;
  W.Gone = W.allocate(Base + 512, 4096);
  W.Held.clear();
  W.allocate(Base, 1024), W.allocate(Base + 8192, 1024);
  W.First = -4, W.End = 0;
  EXPECT_EQ(W.resolve({Base + 1024}), "nearest 0 1024");
}

TEST(Bounds, APartLiesInItsAllocation) {
  World W;
  W.allocate(Base, 1000, /*IsPadded=*/true);
  W.stepFrom(Base + 100);
  W.Origin->PartStart = Base + 100, W.Origin->PartEnd = Base + 200;
  EXPECT_EQ(W.resolve({Base + 96}), "part 100 200");
  W.Origin->PartEnd = Base + 2000;
  EXPECT_EQ(W.resolve({Base + 100}), "part 100 1000");
}

TEST(Bounds, APointerReachesItsOwnAllocation) {
  World W;
  W.allocate(Base, 1000, /*IsPadded=*/true);
  EXPECT_EQ(W.resolve({Base + 400}), "own 0 1000");
  W.End = 600;
  W.resolve({Base + 400});
  EXPECT_EQ(W.Result.ByContract, Variant::Original);
  W.End = 601;
  EXPECT_EQ(W.resolve({Base + 400}), "own 0 1000");
  EXPECT_EQ(W.Result.ByContract, Variant::Full);
}

TEST(Bounds, BadMemoryHasNoRoom) {
  World W;
  auto StateAt = [&](uint64_t Pointer) {
    EXPECT_EQ(W.resolve({Pointer}), "own nothing");
    return W.Buffers[0].State;
  };
  EXPECT_EQ(StateAt(8), PointerState::Null);
  W.HasFailed = true;
  EXPECT_EQ(StateAt(1 << 20), PointerState::Null);
  W.IsOnHost = true;
  EXPECT_EQ(StateAt(Base), PointerState::OnHost);
  W.Gone = W.allocate(Base, 1000);
  W.Held.clear();
  EXPECT_EQ(StateAt(Base), PointerState::Freed);
  W.allocate(Base, 1000).Device = 1;
  EXPECT_EQ(StateAt(Base), PointerState::OnOtherDevice);
}

TEST(Bounds, UnknownMemoryAllowsAnything) {
  World W;
  W.IsOnHost = W.ReachesPageable = true;
  EXPECT_EQ(W.resolve({Base}), "unknown anything");
  EXPECT_TRUE(W.Result.HasUnknownPointer);
}

TEST(Bounds, AGapGoesToTheNearerSide) {
  World W;
  W.allocate(Base, 100, true), W.allocate(Base + 512, 100, true);
  W.First = 0, W.End = INT32_MAX;
  EXPECT_EQ(W.resolve({Base + 100}), "nearest 0 100");
  EXPECT_EQ(W.resolve({Base + 306}), "nearest 0 100");
  EXPECT_EQ(W.resolve({Base + 307}), "nearest 512 612");
}

TEST(Bounds, OnlyAMovedPointerFindsAWayBack) {
  World W;
  W.allocate(Base, 4096).IsFreed = true, W.allocate(Base + 8192, 100);
  EXPECT_EQ(W.resolve({Base + 8}), "way-back 8192 8292");
  EXPECT_EQ(W.Buffers[0].State, PointerState::Freed);
  EXPECT_EQ(W.resolve({Base}), "own nothing");
}

TEST(Bounds, ABorderReachesBackOnlyIfNeeded) {
  World W;
  W.allocate(Base, 512), W.allocate(Base + 512, 512);
  EXPECT_EQ(W.resolve({Base + 512}), "own 512 1024");
  W.First = -4;
  EXPECT_EQ(W.resolve({Base + 512}), "border 0 1024");
  EXPECT_EQ(W.Result.ByContract, Variant::Original);
  EXPECT_EQ(W.resolve({Base + 516 + 4}), "own 512 1024");
  W.allocate(Base, 256, /*IsPadded=*/true);
  EXPECT_EQ(W.resolve({Base + 512}), "own 512 1024");
}

TEST(Bounds, APointerThatIsUsedAheadIsNoEnd) {
  World W;
  W.allocate(Base, 512), W.allocate(Base + 512, 512);
  W.End = 516, W.IsCertain = true;
  EXPECT_EQ(W.resolve({Base + 512}), "own 512 1024");
}

TEST(Bounds, ReservationsJoin) {
  World W;
  W.allocate(Base, 4096).IsSeen = false;
  W.Whole = World::region(Base, 8192), W.End = 8192;
  EXPECT_EQ(W.resolve({Base}), "adjacent 0 8192");
  EXPECT_TRUE(W.Result.RestsOnNeighbours);
  W.allocate(Base, 4096);
  EXPECT_EQ(W.resolve({Base}), "own 0 4096");
}

TEST(Bounds, AStencilReachesItsCentre) {
  World W;
  W.allocate(Base, 4096), W.allocate(Base + 4096, 4096);
  W.End = 2048;
  uint64_t Centre = Base + 4096;
  EXPECT_EQ(W.resolve({Centre - 1024, Centre, Centre + 1024}),
            "stencil 0 8192");
  EXPECT_EQ(W.resolve({Centre - 1024, Centre, Centre + 1028}), "own 0 4096");
}

TEST(Bounds, APointerMayCountFromOne) {
  World W;
  W.allocate(Base, 4096), W.allocate(Base + 4096, 4096);
  W.First = 4, W.End = 4100;
  EXPECT_EQ(W.resolve({Base + 4092}), "slack 4096 8192");
  EXPECT_EQ(W.Result.ByContract, Variant::Original);
  W.End = 4101;
  EXPECT_EQ(W.resolve({Base + 4092}), "own 0 4096");
  EXPECT_EQ(World::describe(W.Result.Alternatives.at(0).second),
            "slack 4096 8192");
}

TEST(Bounds, OrLieARowBeforeItsMatrix) {
  World W;
  W.allocate(Base, 4096), W.allocate(Base + 4096, 4096);
  W.First = 1024, W.End = 2048, W.IsCertain = true;
  EXPECT_EQ(W.resolve({Base + 3072}), "ahead 4096 8192");
  EXPECT_EQ(W.resolve({Base + 3076}), "own 0 4096");
  EXPECT_TRUE(W.Result.Alternatives.empty());
}

TEST(Bounds, ARegionNarrowsItsBlock) {
  World W;
  W.allocate(Base, 1 << 20);
  RegionsAround &Near = W.Regions.emplace();
  EXPECT_EQ(W.resolve({Base + 1024}), "own 0 1048576");
  Near.Before = World::region(Base, 100),
  Near.After = World::region(Base + 4096, 100);
  EXPECT_EQ(W.resolve({Base + 1024}), "nearest 0 100");
  Near = {World::region(Base + 1024, 100), World::region(Base, 1024)};
  EXPECT_EQ(W.resolve({Base + 1024}), "own 1024 1124");
  W.First = -4;
  EXPECT_EQ(W.resolve({Base + 1024}), "border 0 1124");
  Near.Holder.reset(), Near.IsEndingPartial = true;
  EXPECT_EQ(W.resolve({Base + 1024}), "own 0 1048576");
}

TEST(Bounds, AGraphKeepsTheRegionsOfItsCaptures) {
  World W;
  Allocation Block = W.allocate(Base, 1 << 20),
             Freed = World::region(Base, 100);
  Freed.IsFreed = true;
  W.Regions = {Freed};
  EXPECT_EQ(W.resolve({Base}), "own nothing");
  W.IsGraph = true;
  EXPECT_EQ(W.resolve({Base}), "own 0 1048576");
  RegionReach &Kept = W.Captured.emplace();
  for (uint64_t Bytes : {200, 300, 100})
    addCapture(Kept, Base, Block, {World::region(Base, Bytes)});
  EXPECT_EQ(W.resolve({Base}), "captured 0 300");
}

TEST(Bounds, AnArraysPointerIsNoEndOfItsNeighbour) {
  World W;
  Allocation Block = W.allocate(Base, 1 << 20);
  W.Regions = {World::region(Base + 512, 512), World::region(Base, 512)};
  W.IsGraph = true, W.First = -4;
  addCapture(W.Captured.emplace(), Base + 512, Block, *W.Regions);
  EXPECT_EQ(W.resolve({Base + 512}), "border 0 1024");
  W.TakesArrays = true;
  EXPECT_EQ(W.resolve({Base + 512}), "captured 512 1024");
}

} // namespace
