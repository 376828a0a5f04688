#include "Runtime/Memory/Allocations.h"

#include <gtest/gtest.h>

using namespace gpubounds;

namespace {

constexpr uint64_t MiB = 1 << 20, Page = 2 * MiB;

TEST(PaddedSize, LeavesAGapAfterSmallAllocations) {
  for (uint64_t Bytes = 1; Bytes <= 65536; ++Bytes)
    ASSERT_GT(paddedSize(Bytes), Bytes);
}

TEST(PaddedSize, NeverShrinksOrCostsAPage) {
  for (uint64_t Bytes = 1; Bytes < 3 * Page; Bytes += 17) {
    ASSERT_GE(paddedSize(Bytes), Bytes);
    ASSERT_EQ((paddedSize(Bytes) - 1) / Page, (Bytes - 1) / Page) << Bytes;
  }
}

TEST(PaddedSize, KeepsLargeAllocationsPacked) {
  for (uint64_t Bytes : {MiB / 2, MiB, Page, 1024 * MiB})
    EXPECT_EQ(paddedSize(Bytes), Bytes);
}

TEST(PaddedSize, LeavesEmptyAndAbsurdSizes) {
  EXPECT_EQ(paddedSize(0), 0u);
  for (uint64_t Less = 0; Less < 1024; ++Less)
    ASSERT_EQ(paddedSize(UINT64_MAX - Less), UINT64_MAX - Less);
}

} // namespace
