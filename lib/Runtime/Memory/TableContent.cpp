#include "Runtime/Memory/TableContent.h"

#include <algorithm>
#include <utility>

namespace gpubounds {

static bool isBefore(const abi::PointerRange &A, const abi::PointerRange &B) {
  return std::tie(A.First, A.Last, A.Start, A.Bytes) <
         std::tie(B.First, B.Last, B.Start, B.Bytes);
}

/// If there is a \p Border, the first pointer of \p R may reach from there too.
template <class Function>
static void splitAtBorder(abi::PointerRange R, uint64_t Border, Function Add) {
  if (Border)
    Add({R.Start, R.First++, Border, R.Start - Border + R.Bytes});
  if (R.First <= R.Last)
    Add(R);
}

abi::PointerRange TableContent::Claim::range() const {
  return {What.Start, What.end() - 1 + (What.IsPadded && !IsGone ? Padding : 0),
          What.Start, State == PointerState::Live ? What.Bytes : 0};
}

bool TableContent::hasMany() const {
  constexpr size_t Few = 16;
  return Claims.size() - Gone.size() > Few;
}

void TableContent::touch(const Claim &C) { Touched.push_back(C.What.Start); }

/// Asks the driver again.
void TableContent::retest(Claim &C, LiveMemory &Live) {
  const Allocation &A = C.What;
  auto Old = std::pair(C.State, C.Border);
  // What Live has heard may be older than the allocation.
  if (C.IsGone ? Memory.idAt(A.Start) || Memory.idAt(A.end() - 1) ||
                     !Live.isStillGone(A.Start)
               : Live.idAt(A.Start) != A.Id && Memory.idAt(A.Start) != A.Id) {
    if (!C.IsGone)
      Memory.remove(A);
    C.State = PointerState::Unknown;
  } else {
    C.State = Live.stateOf(A);
    if (Buffer Entry{A.Start}; !C.IsShielded)
      C.Border = borderOf(Entry, Live);
  }
  if (Old == std::pair(C.State, C.Border))
    return;
  touch(C);
  if (!C.IsGone && (C.IsForeign || (C.Border && !Claims.count(C.Border))))
    Unsteady.insert(A.Start);
}

void TableContent::addGone(const Allocation &A) {
  auto At = Claims.lower_bound(A.Start);
  if ((At != Claims.end() && At->first < A.end()) ||
      (At != Claims.begin() && std::prev(At)->second.range().Last >= A.Start))
    return;
  Claims.emplace_hint(At, A.Start, Claim{A})->second.IsGone = true;
  Gone.push_back(A.Start);
}

void TableContent::dropGone() {
  for (uint64_t Start : Gone)
    touch(Claims.extract(Start).mapped());
  Gone.clear();
}

void TableContent::followAllocations() {
  // Each launch tests these, since any library may be given their addresses.
  constexpr size_t MostGone = 8;
  Allocations::Edits News = Memory.editsSince(NumEdits, MostGone);
  NumEdits = News.Count;
  dropGone();
  if (News.IsWhole) {
    for (const auto &[Start, C] : Claims)
      touch(C);
    Claims.clear(), Unsteady.clear();
  }
  std::vector<uint64_t> Due(Unsteady.begin(), Unsteady.end());
  for (const auto &[Start, What, Owner] : News.Places) {
    Touched.push_back(Start), Unsteady.erase(Start);
    auto Next = Claims.upper_bound(Start);
    if (Next != Claims.end())
      Due.push_back(Next->first);
    if (!What) {
      Claims.erase(Start);
      continue;
    }
    bool IsForeign = Owner != ContextId || What->Device != From.Ordinal;
    Claims.insert_or_assign(Next, Start, Claim{*What, IsForeign});
    Due.push_back(Start);
  }
  std::sort(Due.begin(), Due.end());
  Due.erase(std::unique(Due.begin(), Due.end()), Due.end());
  LiveMemory Live(Cuda, Memory, From);
  for (uint64_t Start : Due)
    if (auto It = Claims.find(Start); It != Claims.end()) {
      Claim &C = It->second;
      C.IsShielded =
          It != Claims.begin() && shields(std::prev(It)->second.What, Start);
      // The neighbour may be a new one that starts where the old one did.
      if (std::exchange(C.Border, 0))
        touch(C);
      retest(C, Live);
    }
  for (const Allocation &A : News.Gone)
    addGone(A);
  LaunchesSinceChange = 0;
}

/// Code without the plugin may have freed an allocation, and made another
/// there. Among many, looking for that takes about 3% of the host's time.
void TableContent::retestSome(LiveMemory &Live) {
  using namespace std::chrono;
  constexpr unsigned LaunchesWithGone = 64, TimePerTestTime = 32, Rest = 32;
  if (!Gone.empty() && ++LaunchesSinceChange > LaunchesWithGone)
    dropGone();
  if (!hasMany()) {
    for (auto &[Start, C] : Claims)
      retest(C, Live);
    return;
  }
  for (uint64_t Start : Gone)
    retest(Claims.at(Start), Live);

  if (LaunchesToRest) {
    --LaunchesToRest;
    return;
  }
  auto Now = steady_clock::now();
  auto Deadline = Now + (Now - LastTested) / TimePerTestTime;
  // One test can take this long, and the clock is too slow for every launch.
  if (Deadline - Now < microseconds(2)) {
    LaunchesToRest = Rest;
    return;
  }
  auto It = Claims.lower_bound(NextToTest);
  for (size_t Left = Claims.size(); Left && Now < Deadline; --Left, ++It) {
    if (It == Claims.end())
      It = Claims.begin();
    retest(It->second, Live);
    NextToTest = It->first + 1, Now = steady_clock::now();
  }
  LastTested = Now;
}

/// Of those that have a range.
template <class Function>
void TableContent::forClaimsMeeting(const abi::PointerRange &R,
                                    Function Visit) const {
  auto It = Claims.upper_bound(R.First);
  if (It != Claims.begin())
    --It;
  for (; It != Claims.end() && It->first <= R.Last; ++It)
    if (const Claim &C = It->second;
        C.State != PointerState::Unknown && C.range().Last >= R.First)
      Visit(C);
}

void TableContent::followRegions() {
  auto IsWatched = [&](uint64_t Address) {
    bool IsMet = false;
    forClaimsMeeting({Address, Address}, [&](const Claim &) { IsMet = true; });
    return IsMet;
  };
  SpacedRanges::List Now, Differing;
  auto Add = [&](const abi::PointerRange &R) {
    // A freed block stays, and its regions go.
    bool IsOpen = true;
    forClaimsMeeting(R, [&](const Claim &C) { IsOpen &= C.range().Bytes > 0; });
    if (IsOpen)
      Now.push_back(R);
  };
  if (HasRegions)
    for (auto [Range, Border] : Memory.regions().pieces(IsWatched))
      splitAtBorder(Range, Border, Add);
  std::set_symmetric_difference(Parts.begin(), Parts.end(), Now.begin(),
                                Now.end(), std::back_inserter(Differing),
                                isBefore);
  for (const abi::PointerRange &R : Differing) {
    Touched.push_back(R.First);
    forClaimsMeeting(R, [&](const Claim &C) { touch(C); });
  }
  Parts = std::move(Now);
}

/// Makes the ranges that start from \p First to \p Last again. Regions take the
/// place of the ranges of their blocks.
void TableContent::rewrite(uint64_t First, uint64_t Last) {
  auto PartFrom = [&](uint64_t Address) {
    return std::partition_point(Parts.begin(), Parts.end(),
                                [&](auto &R) { return R.Last < Address; });
  };
  SpacedRanges::List New;
  auto Keep = [&](const abi::PointerRange &R) {
    if (First <= R.First && R.First <= Last)
      New.push_back(R);
  };
  auto KeepIfWhole = [&](const abi::PointerRange &R) {
    if (auto Part = PartFrom(R.First);
        Part == Parts.end() || Part->First > R.Last)
      Keep(R);
  };
  forClaimsMeeting({First, Last}, [&](const Claim &C) {
    splitAtBorder(C.range(), C.Border, KeepIfWhole);
  });
  for (auto It = PartFrom(First); It != Parts.end() && It->First <= Last; ++It)
    Keep(*It);
  if (!Parts.empty())
    std::sort(New.begin(), New.end(), isBefore);
  Ranges.replace(First, Last, New);
}

void TableContent::update(RecentAnswers *Recent) {
  if (uint64_t Changes = Memory.numChanges();
      std::exchange(NumChanges, Changes) != Changes)
    followAllocations();
  LiveMemory Live(Cuda, Memory, From, Recent);
  retestSome(Live);
  if (uint64_t Changes = HasRegions ? Memory.regions().numChanges() : 0;
      std::exchange(NumRegionChanges, Changes) != Changes ||
      (Changes && !Touched.empty()))
    followRegions();
  if (Touched.empty())
    return;
  std::sort(Touched.begin(), Touched.end());
  Touched.erase(std::unique(Touched.begin(), Touched.end()), Touched.end());
  if (Touched.size() * SpacedRanges::GroupSlots > Ranges.slots().size())
    rewrite(0, UINT64_MAX);
  else
    // A border makes two ranges of one.
    for (uint64_t First : Touched)
      rewrite(First, First + 1);
  Touched.clear();
}

} // namespace gpubounds
