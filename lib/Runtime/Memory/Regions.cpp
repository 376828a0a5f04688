#include "Runtime/Memory/Regions.h"

#include <algorithm>

namespace gpubounds {

Regions::Entry *Regions::holder(Level &In, uint64_t Address) {
  auto It = In.upper_bound(Address);
  if (It == In.begin())
    return nullptr;
  --It;
  return Address < It->second.End ? &*It : nullptr;
}

Regions::Entry *Regions::innermost(uint64_t Address) {
  Entry *Found = nullptr;
  while (Entry *Next = holder(Found ? Found->second.Inner : Outermost, Address))
    Found = Next;
  return Found;
}

/// The outermost one.
Regions::Entry *Regions::liveEndingAt(uint64_t Address) {
  Entry *E = holder(Outermost, Address - 1);
  while (E && E->second.End != Address)
    E = holder(E->second.Inner, Address - 1);
  return E && !E->second.IsFreed ? E : nullptr;
}

/// A pointer on the border of two regions may reach either.
uint64_t Regions::lowFor(const Entry &E, uint64_t Pointer) {
  Entry *Before = Pointer == E.first ? liveEndingAt(Pointer) : nullptr;
  return Before ? Before->first : E.first;
}

Allocation Regions::describe(Entry &E, Allocation Block) {
  auto &[Start, R] = E;
  R.IsUsed = true;
  Block.Start = Start, Block.Bytes = R.End - Start, Block.Region = R.Serial;
  Block.IsSeen = true, Block.IsPadded = false, Block.IsFreed = R.IsFreed;
  return Block;
}

/// Keeps what a report may need of \p R, which is about to go.
void Regions::retire(Region &R) {
  constexpr size_t MostRetired = 4096;
  for (auto &[Start, Child] : R.Inner)
    retire(Child);
  if (!R.IsUsed)
    return;
  Retired.emplace_back(R.Serial, R.Story);
  if (Retired.size() > MostRetired)
    Retired.pop_front();
}

void Regions::add(uint64_t Start, uint64_t Bytes, const char *Name,
                  const Place &Where, bool IsPartial) {
  // A pool that never removes its regions must not nest them for ever.
  constexpr unsigned Deepest = 16;
  uint64_t End = Start + Bytes, BlockId = Cuda.bufferId(Start);
  if (!BlockId || End < Start)
    return;
  std::lock_guard Locked(Lock);
  if (!Bytes) {
    ++NumEmpty[Start];
    return;
  }
  Level *In = &Outermost;
  Level::iterator At;
  for (unsigned Depth = 1;; ++Depth) {
    At = In->upper_bound(Start);
    if (At == In->begin() || std::prev(At)->second.End <= Start)
      break;
    Region &Around = (--At)->second;
    if (Around.IsFreed || Around.End < End || Depth == Deepest ||
        (Around.BlockId != BlockId &&
         Around.BlockId != Cuda.bufferId(At->first)))
      break;
    In = &Around.Inner;
  }
  // What else lay here is gone. Its node serves again, which saves time.
  Level::node_type Spare;
  while (At != In->end() && At->first < End) {
    retire(At->second);
    Spare = In->extract(At++);
  }
  if (Spare)
    Spare.key() = Start;
  Region &R =
      (Spare ? In->insert(At, std::move(Spare)) : In->try_emplace(At, Start))
          ->second;
  R.End = End, R.BlockId = BlockId, R.Serial = numChanges() + 1;
  R.IsFreed = R.IsUsed = false, R.IsPartial = IsPartial;
  R.Story.Allocated = Where, R.Story.Name = Name ? Name : "";
  R.Inner.clear();
  Changes.store(R.Serial, std::memory_order_release);
}

void Regions::remove(uint64_t Start, const Place &Where) {
  std::lock_guard Locked(Lock);
  if (auto Empty = NumEmpty.find(Start); Empty != NumEmpty.end()) {
    if (!--Empty->second)
      NumEmpty.erase(Empty);
    return;
  }
  // The innermost with this start is the latest.
  Level *In = nullptr, *Next = &Outermost;
  Region *R = nullptr;
  for (; Entry *E = holder(*Next, Start); Next = &E->second.Inner)
    if (E->first == Start)
      In = Next, R = &E->second;
  if (!R || R->IsFreed)
    return;
  Changes.store(numChanges() + 1, std::memory_order_release);
  R->IsFreed = true, R->Story.Freed = Where;
  // An inner region's bytes fall back to the one around it.
  if (In != &Outermost || R->IsPartial) {
    retire(*R);
    In->erase(Start);
    return;
  }
  for (auto &[At, Child] : R->Inner)
    retire(Child);
  R->Inner.clear();
}

/// A block may be freed, unseen, with its regions still declared. One id does
/// not cover a block that is mapped piece by piece.
void Regions::dropOutdated(uint64_t Pointer, const Allocation &Block) {
  auto IsOutdated = [&](const Entry &E) {
    return E.second.BlockId != Block.Id &&
           E.second.BlockId != Cuda.bufferId(E.first);
  };
  for (uint64_t Address : {Pointer, Pointer - 1})
    if (Entry *E = holder(Outermost, Address); E && IsOutdated(*E))
      Outermost.erase(uint64_t(E->first));
}

Regions::Entry *Regions::nearestLive(uint64_t Pointer,
                                     const Allocation &Block) {
  constexpr int MostSteps = 64;
  auto FirstOf = [&](auto It, const auto &End) -> Entry * {
    for (int Step = 0; It != End && Step < MostSteps &&
                       It->first < Block.end() && It->second.End > Block.Start;
         ++It, ++Step)
      if (const Region &R = It->second;
          !R.IsFreed && R.BlockId == Cuda.bufferId(It->first))
        return R.IsPartial ? nullptr : &*It;
    return nullptr;
  };
  auto Above = Outermost.upper_bound(Pointer);
  Entry *Before = FirstOf(std::make_reverse_iterator(Above), Outermost.rend()),
        *After = FirstOf(Above, Outermost.end());
  if (Before && After)
    return Pointer - Before->second.End <= After->first - Pointer ? Before
                                                                  : After;
  return Before ? Before : After;
}

std::optional<RegionReach> Regions::judge(uint64_t Pointer,
                                          const Allocation &Block) {
  dropOutdated(Pointer, Block);
  Entry *E = innermost(Pointer);
  if (!E || E->second.IsFreed) {
    Entry *Ended = liveEndingAt(Pointer);
    // A part that was not declared may start here.
    if (Ended && (Ended->second.IsPartial || Pointer == Block.Start))
      return std::nullopt;
    E = Ended ? Ended : E ? E : nearestLive(Pointer, Block);
  }
  if (!E)
    return std::nullopt;
  return RegionReach{describe(*E, Block), lowFor(*E, Pointer)};
}

std::optional<RegionReach> Regions::find(uint64_t Pointer,
                                         const Allocation &Block) {
  std::lock_guard Locked(Lock);
  return judge(Pointer, Block);
}

/// Makes \p Into cover \p Other too.
static void widen(RegionReach &Into, const std::optional<RegionReach> &Other,
                  const Allocation &Block) {
  if (!Other || Other->Owner.IsFreed) {
    Into = {Block, Block.Start};
    return;
  }
  Into.Low = std::min(Into.Low, Other->Low);
  if (Other->Owner.end() > Into.Owner.end())
    Into.Owner = Other->Owner;
}

/// Past this many, none is trusted, as a later capture may have needed more.
constexpr size_t MostCaptured = 1 << 18;

void Regions::noteCapture(const void *Kernel, uint64_t Pointer,
                          const Allocation &Block) {
  std::lock_guard Locked(Lock);
  if (Captured.size() == MostCaptured)
    return;
  std::optional<RegionReach> Now = judge(Pointer, Block);
  RegionReach &Kept = Captured[{Kernel, Pointer}];
  if (Now && Kept.Owner.Id != Block.Id)
    Kept = *Now;
  widen(Kept, Now, Block);
}

std::optional<RegionReach> Regions::findCaptured(const void *Kernel,
                                                 uint64_t Pointer,
                                                 const Allocation &Block) {
  std::lock_guard Locked(Lock);
  auto It = Captured.find({Kernel, Pointer});
  if (It == Captured.end() || It->second.Owner.Id != Block.Id ||
      Captured.size() == MostCaptured)
    return std::nullopt;
  // The program may have given a node this pointer since, for a larger region.
  RegionReach Found = It->second;
  if (std::optional<RegionReach> Now = judge(Pointer, Block);
      Now && Now->Owner.holds(Pointer)) {
    Now->Owner.IsFreed = false;
    widen(Found, Now, Block);
  }
  return Found;
}

void Regions::flatten(Entry &E, std::vector<abi::PointerRange> &Ranges) {
  uint64_t Start = E.first, At = Start;
  Region &R = E.second;
  auto CoverUpTo = [&](uint64_t End) {
    if (uint64_t Low = At < End ? lowFor(E, At) : Start; Low != Start)
      Ranges.push_back({Start, At++, Low, (R.IsFreed ? Start : R.End) - Low});
    if (At < End)
      Ranges.push_back({At, End - 1, Start, R.IsFreed ? 0 : R.End - Start});
  };
  for (Entry &Child : R.Inner) {
    CoverUpTo(Child.first);
    flatten(Child, Ranges);
    At = Child.second.End;
  }
  CoverUpTo(R.End);
}

std::vector<abi::PointerRange>
Regions::ranges(const std::function<bool(uint64_t)> &IsWatched) {
  // The table is built again whenever a region changes.
  constexpr size_t Most = 2048;
  std::lock_guard Locked(Lock);
  std::vector<abi::PointerRange> Ranges;
  if (Outermost.size() <= Most)
    for (Entry &E : Outermost)
      if ((!E.second.IsFreed || IsWatched(E.first)) &&
          E.second.BlockId == Cuda.bufferId(E.first))
        flatten(E, Ranges);
  return Ranges;
}

std::optional<Allocation> Regions::behindRange(uint64_t Start, uint64_t Bytes) {
  std::lock_guard Locked(Lock);
  // A range that spans a border ends with the second region.
  uint64_t Last = Bytes ? Start + Bytes - 1 : Start;
  Entry *Found = nullptr;
  for (Entry *E = holder(Outermost, Last); E; E = holder(E->second.Inner, Last))
    if (Bytes ? E->second.End == Last + 1 && lowFor(*E, E->first) <= Start &&
                    E->first >= Start && (!Found || Found->first != Start)
              : E->second.IsFreed)
      Found = E;
  if (!Found || Found->second.BlockId != Cuda.bufferId(Found->first))
    return std::nullopt;
  Allocation Block;
  Block.Id = Found->second.BlockId;
  return describe(*Found, Block);
}

Life Regions::lifeOf(const Allocation &Wanted) {
  std::lock_guard Locked(Lock);
  for (Entry *E = holder(Outermost, Wanted.Start); E;
       E = holder(E->second.Inner, Wanted.Start))
    if (E->second.Serial == Wanted.Region)
      return E->second.Story;
  for (const auto &[Serial, Story] : Retired)
    if (Serial == Wanted.Region)
      return Story;
  return {};
}

} // namespace gpubounds
