#include "Format/TensorMap.h"

#include <gtest/gtest.h>

namespace gpubounds {
namespace {

using abi::TensorMap;

/// As CUDA 13.0 encodes 100 rows of 32 floats, with a box of 3 rows of 16.
constexpr TensorMap Floats{0x7fe3bfe00000, 0x390,      {8}, 0,
                           {31, 99},       0x0f000000, 2};

TEST(TensorMap, ReadsItsSizes) {
  EXPECT_EQ(Floats.span(/*IsWritten=*/false), 12800U);
  EXPECT_EQ(Floats.boxBytes(), 192U);
}

TEST(TensorMap, ClipsABox) {
  TensorMap::Reach Last = Floats.reach({24, 98}, /*IsWritten=*/false);
  EXPECT_EQ(Last.First, 98U * 128 + 96);
  EXPECT_EQ(Last.End, 12800U);
  EXPECT_EQ(Floats.reach({-4, -2}, /*IsWritten=*/false).End, 48U);
  EXPECT_EQ(Floats.reach({0, 100}, /*IsWritten=*/false).End, 0U);
  EXPECT_EQ(Floats.reach({-16, 0}, /*IsWritten=*/false).End, 0U);
}

TEST(TensorMap, AStoreRoundsItsRowUp) {
  TensorMap Narrow = Floats;
  Narrow.Sizes[0] = 29;
  EXPECT_EQ(Narrow.span(/*IsWritten=*/false), 12792U);
  EXPECT_EQ(Narrow.span(/*IsWritten=*/true), 12800U);
}

TEST(TensorMap, AHugeSpanDoesNotWrap) {
  TensorMap Huge = Floats;
  Huge.Sizes[1] = 1U << 31, Huge.Strides[0] = 1U << 29;
  EXPECT_GE(Huge.span(/*IsWritten=*/false), abi::U64(1) << 60);
}

} // namespace
} // namespace gpubounds
