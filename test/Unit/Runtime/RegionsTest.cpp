#include "Runtime/Memory/Allocations.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;

namespace {

constexpr uint64_t Base = uint64_t(1) << 40;

/// All addresses are in one block.
class RegionsTest : public testing::Test {
protected:
  static inline uint64_t BlockId;

  RegionsTest() {
    BlockId = 1;
    Cuda.cuPointerGetAttributes = [](unsigned, CUpointer_attribute *,
                                     void **Into, CUdeviceptr) {
      *static_cast<uint64_t *>(*Into) = BlockId;
      return CUDA_SUCCESS;
    };
  }

  void give(uint64_t At, uint64_t Bytes, bool IsCaptured = false) {
    Pool.changeLater(Base + At, Bytes, "tensor", {}, IsCaptured, /*Device=*/1);
  }
  void takeBack(uint64_t At) { give(At, 0); }
  /// Its start and end, or two zeros if it is not live.
  std::pair<uint64_t, uint64_t> at(uint64_t Offset, bool AfterReplays = true) {
    Allocation Block;
    Block.Start = Base, Block.Bytes = 1 << 30, Block.Id = BlockId;
    std::optional<Allocation> A =
        Pool.around(Base + Offset, Block, AfterReplays).Holder;
    if (!A || A->IsFreed)
      return {};
    return {A->Start - Base, A->end() - Base};
  }
  using Range = std::pair<uint64_t, uint64_t>;

  Driver Cuda;
  Allocations Memory{Cuda};
  Regions &Pool = Memory.regions();
};

TEST_F(RegionsTest, ALaunchGetsOnlyLiveTensorsOfItsDevice) {
  auto BoundsAt = [&](uint64_t At, int Device = 1) {
    std::vector<Buffer> All{{Base + At}};
    return Pool.boundByBusyPool(All, {0}, Device)
               ? Range(All[0].Low - Base, All[0].High - Base)
               : Range();
  };
  give(512, 400);
  // The second answer comes from what the first has learnt.
  for (uint64_t At : {512, 900, 900})
    EXPECT_EQ(BoundsAt(At), Range(512, 912));
  EXPECT_EQ(BoundsAt(912), Range());
  EXPECT_EQ(BoundsAt(512, /*Device=*/0), Range());
  takeBack(512);
  EXPECT_EQ(BoundsAt(900), Range());
  give(512, 100);
  EXPECT_EQ(BoundsAt(900), Range());
  EXPECT_EQ(BoundsAt(600), Range(512, 612));
  // A pool inside a tensor has narrower bounds.
  Pool.add(Base + 592, 16, "part", {}, {});
  EXPECT_EQ(BoundsAt(512), Range(512, 612));
  EXPECT_EQ(BoundsAt(600), Range());
  EXPECT_FALSE(Pool.covers(Base + 600, Base + 600, Base + 612));
}

TEST_F(RegionsTest, WhatACaptureHadComesBackWithEachReplay) {
  give(0, 4000, true), takeBack(0);
  give(0, 400, true);
  give(3584, 1000, true), takeBack(3584);
  give(8192, 100), takeBack(8192);
  EXPECT_EQ(at(0), Range(0, 4000));
  EXPECT_EQ(at(3600), Range(0, 4584));
  EXPECT_EQ(at(4000), Range(3584, 4584));
  EXPECT_EQ(at(8192), Range());
  // A kernel that is captured now gets the tensor itself.
  EXPECT_EQ(at(0, false), Range(0, 400));
  EXPECT_TRUE(Pool.pieces([](uint64_t) { return false; }).empty());

  // Another block has come to lie there.
  ++BlockId;
  give(0, 100);
  EXPECT_EQ(at(0), Range(0, 100));
}

TEST_F(RegionsTest, SoDoesWhatACapturedKernelWasGiven) {
  give(0, 400), give(512, 400);
  Pool.noteReplayed(Base + 8);
  takeBack(0), takeBack(512);
  EXPECT_EQ(at(0), Range(0, 400));
  EXPECT_EQ(at(512), Range());
}

TEST_F(RegionsTest, AReportSeesMemoryAsItWasAtTheLaunch) {
  give(0, 400);
  uint64_t Live = Memory.now();
  takeBack(0);
  uint64_t Freed = Memory.now();
  give(0, 100);
  // As after a fault.
  BlockId = 0;
  auto Then = [&](uint64_t Moment) {
    return Memory.recall(Base + 8, Moment, Moment).What.value_or(Allocation());
  };
  EXPECT_TRUE(Then(Live).Bytes == 400 && !Then(Live).IsFreed);
  EXPECT_TRUE(Then(Freed).Bytes == 400 && Then(Freed).IsFreed);
  EXPECT_EQ(Then(Memory.now()).Bytes, 100u);
  EXPECT_EQ(Then(0).Bytes, 0u);
}

TEST_F(RegionsTest, TheShortcutsAgreeWithAPlainList) {
  constexpr uint64_t NumSlots = 6000, SlotBytes = 512;
  std::mt19937 Random(1);
  std::vector<uint64_t> Sizes(NumSlots);
  for (int Round = 0; Round < 100000; ++Round) {
    uint64_t Slot = Random() % (Round % 2 ? NumSlots : 8),
             At = Slot * SlotBytes;
    if (Random() % 3 == 0) {
      Sizes[Slot] = Sizes[Slot] ? 0 : 1 + Random() % SlotBytes;
      give(At, Sizes[Slot]);
      continue;
    }
    uint64_t Offset = Random() % 2 * 64, Bytes = 1 + Random() % 256,
             Pointer = Base + At + Offset;
    ASSERT_EQ(Pool.covers(Pointer, Pointer, Pointer + Bytes),
              Offset + Bytes <= Sizes[Slot])
        << Round;
  }
}

} // namespace
