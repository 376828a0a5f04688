#include "Runtime/Memory/SpacedRanges.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <cstring>
#include <numeric>

namespace gpubounds {

constexpr size_t GroupSlots = SpacedRanges::GroupSlots;

/// One group may be full, but the whole array only from a quarter to three
/// quarters. So a stretch that has been evened out lasts for many changes.
static bool fits(size_t Count, size_t NumGroups, size_t Level, size_t Top) {
  size_t Margin = NumGroups * (GroupSlots / 4) * Level / Top;
  return Count >= std::max(NumGroups, Margin) &&
         Count <= NumGroups * GroupSlots - Margin;
}

/// The ranges in the slots from \p Begin, which is no spare one, up to \p End.
void SpacedRanges::collect(size_t Begin, size_t End, List &Into) const {
  for (; Begin < End; Begin = roundUp(Begin + 1, GroupSlots)) {
    size_t Group = Begin / GroupSlots;
    Into.insert(Into.end(), Slots.data() + Begin,
                Slots.data() +
                    std::min(End, Group * GroupSlots + Counts[Group]));
  }
}

void SpacedRanges::spread(const abi::PointerRange *From, size_t Count,
                          size_t Group, size_t NumGroups) {
  for (size_t I = 0, Done = 0; I < NumGroups; ++I) {
    size_t Own = Counts[Group + I] = Count * (I + 1) / NumGroups - Done;
    abi::PointerRange *To = &Slots[(Group + I) * GroupSlots];
    std::fill(std::copy_n(From + Done, Own, To), To + GroupSlots,
              From[Done + Own - 1]);
    Done += Own;
  }
}

void SpacedRanges::rebuild(const List &All) {
  NumForgotten = version() + 1, Written.clear();
  if (All.size() <= GroupSlots) {
    Slots = All, Counts.assign(1, All.size());
    return;
  }
  size_t NumGroups = 2;
  while (All.size() * 8 > NumGroups * GroupSlots * 5)
    NumGroups *= 2;
  Slots.resize(NumGroups * GroupSlots), Counts.resize(NumGroups);
  spread(All.data(), All.size(), 0, NumGroups);
}

void SpacedRanges::replace(uint64_t First, uint64_t Last, const List &New) {
  auto NumBefore = [&](auto IsBefore) -> size_t {
    return std::partition_point(Slots.begin(), Slots.end(), IsBefore) -
           Slots.begin();
  };
  size_t Begin = NumBefore([&](auto &R) { return R.First < First; }),
         End = NumBefore([&](auto &R) { return R.First <= Last; });
  List Old;
  collect(Begin, End, Old);
  if (std::equal(
          Old.begin(), Old.end(), New.begin(), New.end(),
          [](auto &A, auto &B) { return !std::memcmp(&A, &B, sizeof A); }))
    return;
  auto Changed = [&](size_t From, size_t To, size_t Count) {
    List All;
    All.reserve(Count);
    collect(From, Begin, All);
    All.insert(All.end(), New.begin(), New.end());
    collect(End, To, All);
    return All;
  };

  size_t Top = Counts.size() > 1 ? __builtin_ctzl(Counts.size()) : 0;
  size_t Low = std::min(Begin, Slots.size() - 1) / GroupSlots,
         High = std::max(Low + 1, roundUp(End, GroupSlots) / GroupSlots);
  size_t Count = 0;
  for (size_t Level = 0; Top && Level <= Top; ++Level) {
    size_t Width = size_t(1) << Level;
    Low = Low / Width * Width, High = roundUp(High, Width);
    Count =
        std::accumulate(Counts.data() + Low, Counts.data() + High, New.size()) -
        Old.size();
    if (!fits(Count, High - Low, Level, Top))
      continue;
    Span Stretch{Low * GroupSlots, High * GroupSlots};
    spread(Changed(Stretch.Begin, Stretch.End, Count).data(), Count, Low,
           High - Low);
    Written.push_back(Stretch);
    // More could cover every slot.
    if (Written.size() > Counts.size())
      Written.pop_front(), ++NumForgotten;
    return;
  }
  rebuild(Changed(0, Slots.size(), Count));
}

void SpacedRanges::changesSince(uint64_t Then, std::vector<Span> &Spans) const {
  if (Then < NumForgotten)
    Spans.push_back({0, Slots.size()});
  else
    Spans.insert(Spans.end(), Written.begin() + (Then - NumForgotten),
                 Written.end());
}

} // namespace gpubounds
