#include "Runtime/Memory/Borders.h"

#include <gtest/gtest.h>

using namespace gpubounds;

namespace {

constexpr uint64_t MiB = 1 << 20, Page = 2 * MiB;

Border of(uint64_t Bytes, MemoryKind Kind = MemoryKind::Device,
          size_t NumLive = 0) {
  return borderFor(Bytes, Padding, Kind, NumLive);
}

TEST(Borders, WhatSharesAPageIsPadded) {
  for (MemoryKind Kind : {MemoryKind::Device, MemoryKind::Managed,
                          MemoryKind::Pinned, MemoryKind::Pool})
    for (uint64_t Bytes = 1; Bytes <= MiB - Padding; ++Bytes)
      ASSERT_EQ(of(Bytes, Kind), Border::Padded) << Bytes;
}

TEST(Borders, WholePagesAreGuardedUntilAPageMoreIsCheap) {
  for (uint64_t Pages = 1; Pages < 100; ++Pages)
    EXPECT_EQ(of(Pages * Page),
              Pages * 7 < 100 ? Border::Guarded : Border::Padded)
        << Pages;
  EXPECT_EQ(of(Page, MemoryKind::Managed), Border::Padded);
}

TEST(Borders, HalfAPageHasRoomForNoneButInAPool) {
  EXPECT_EQ(of(MiB), Border::None);
  EXPECT_EQ(of(MiB, MemoryKind::Managed), Border::None);
  EXPECT_EQ(of(MiB, MemoryKind::Pool), Border::Padded);
}

TEST(Borders, PaddingDoesNotAddUp) {
  EXPECT_EQ(of(MiB / 2, MemoryKind::Device, 1023), Border::Padded);
  EXPECT_EQ(of(MiB / 2, MemoryKind::Device, 1024), Border::None);
  EXPECT_EQ(of(512, MemoryKind::Device, 1024), Border::Padded);
  EXPECT_EQ(of(512, MemoryKind::Device, 1 << 15), Border::None);
}

TEST(Borders, EmptyAndAbsurdSizesAreLeft) {
  EXPECT_EQ(of(0), Border::None);
  for (uint64_t Less = 0; Less < 1024; ++Less)
    ASSERT_EQ(of(UINT64_MAX - Less), Border::None);
}

} // namespace
