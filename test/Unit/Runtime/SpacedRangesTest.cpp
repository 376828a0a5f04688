#include "Runtime/Memory/SpacedRanges.h"

#include <gtest/gtest.h>

#include <random>
#include <set>

using namespace gpubounds;

namespace {

SpacedRanges::List rangesAt(const std::set<uint64_t> &Firsts) {
  SpacedRanges::List Ranges;
  for (uint64_t First : Firsts)
    Ranges.push_back({First, First, First, 1});
  return Ranges;
}

std::vector<SpacedRanges::Span> changes(const SpacedRanges &R, uint64_t Then) {
  std::vector<SpacedRanges::Span> Spans;
  R.changesSince(Then, Spans);
  return Spans;
}

TEST(SpacedRanges, ACopyThatTakesOnlyTheChangesHasTheRangesInOrder) {
  std::mt19937 Random(1);
  SpacedRanges Ranges;
  std::set<uint64_t> Expected;
  std::vector<uint64_t> Copy;
  uint64_t Version = 0;
  for (int Step = 0; Step < 8000; ++Step) {
    // It grows and shrinks in turns.
    bool Grows = Step / 1000 % 2 == 0;
    uint64_t First = Random() % 3000,
             Last = First + Random() % (Grows ? 4 : 60);
    std::set<uint64_t> New;
    for (int Left = Grows ? Random() % 4 : 0; Left; --Left)
      New.insert(First + Random() % (Last - First + 1));
    Ranges.replace(First, Last, rangesAt(New));
    Expected.erase(Expected.lower_bound(First), Expected.upper_bound(Last));
    Expected.merge(New);
    if (Random() % 4)
      continue;
    Copy.resize(Ranges.slots().size());
    for (auto [Begin, End] : changes(Ranges, Version))
      for (size_t I = Begin; I < End; ++I)
        Copy.at(I) = Ranges.slots()[I].First;
    Version = Ranges.version();
    std::vector<uint64_t> Found;
    std::unique_copy(Copy.begin(), Copy.end(), std::back_inserter(Found));
    ASSERT_EQ(Found, std::vector(Expected.begin(), Expected.end())) << Step;
  }
}

TEST(SpacedRanges, TheSameRangesAreNoChange) {
  SpacedRanges Ranges;
  Ranges.replace(0, 9, rangesAt({1, 5}));
  uint64_t Version = Ranges.version();
  Ranges.replace(4, 6, rangesAt({5}));
  Ranges.replace(7, 8, {});
  EXPECT_EQ(Ranges.version(), Version);
}

TEST(SpacedRanges, AChangeWritesFewSlotsWhereverItFalls) {
  constexpr uint64_t Count = 20000;
  for (uint64_t Stride : {uint64_t(1), Count - 1, uint64_t(7919)}) {
    SpacedRanges Ranges;
    size_t Written = 0;
    for (uint64_t I = 0; I < Count; ++I) {
      uint64_t First = I * Stride % Count, Version = Ranges.version();
      Ranges.replace(First, First, rangesAt({First}));
      for (auto [Begin, End] : changes(Ranges, Version))
        Written += End - Begin;
    }
    EXPECT_LT(Written / Count, 400U) << Stride;
    EXPECT_LT(Ranges.slots().size(), 4 * Count);
  }
}

} // namespace
