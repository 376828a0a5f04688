#include "Runtime/Memory/Regions.h"
#include "Support/Arithmetic.h"

#include <algorithm>
#include <utility>

namespace gpubounds {

Regions::Entry *Regions::holder(Level &In, uint64_t Address) {
  auto It = In.upper_bound(Address);
  if (It == In.begin())
    return nullptr;
  --It;
  return Address < It->second.End ? &*It : nullptr;
}

/// Of those that hold \p Address, as \p Outer does if there is one.
Regions::Entry *Regions::innermost(Entry *Outer, uint64_t Address) {
  while (Entry *Next = Outer ? holder(Outer->second.Inner, Address) : nullptr)
    Outer = Next;
  return Outer;
}

/// The outermost one, which is \p E or lies in it.
Regions::Entry *Regions::liveEndingAt(Entry *E, uint64_t Address) {
  while (E && E->second.End != Address)
    E = holder(E->second.Inner, Address - 1);
  return E && !E->second.IsFreed ? E : nullptr;
}

/// The start of the region that ends at \p Address, if \p E starts there. Else
/// 0.
uint64_t Regions::borderAt(const Entry &E, uint64_t Address) {
  Entry *Before = Address == E.first
                      ? liveEndingAt(holder(Outermost, Address - 1), Address)
                      : nullptr;
  return Before ? Before->first : 0;
}

Allocation Regions::describe(const Entry &E, Allocation Block) {
  const auto &[Start, R] = E;
  Block.Start = Start, Block.Bytes = R.End - Start, Block.Region = R.Serial;
  Block.IsSeen = true, Block.IsPadded = false, Block.IsFreed = R.IsFreed;
  return Block;
}

/// Keeps what a report may need of \p E, which is about to go.
void Regions::retire(const Entry &E, uint64_t Moment) {
  // The host may be a thousand launches ahead of a fault.
  constexpr size_t MostRetired = 8192;
  const auto &[Start, R] = E;
  for (const Entry &Child : R.Inner)
    retire(Child, Moment);
  if (Retired.size() < MostRetired)
    Retired.emplace_back();
  Past &Old = Retired[NumRetired++ % MostRetired];
  Old.Start = Start, Old.End = R.End, Old.Serial = R.Serial;
  Old.Story = R.Story;
  if (!R.IsFreed)
    Old.Story.Until = Moment;
}

void Regions::add(uint64_t Start, uint64_t Bytes, const char *Name,
                  const Place &Where, Traits Are) {
  uint64_t BlockId = Cuda.bufferId(Start);
  if (!BlockId || Start + Bytes < Start)
    return;
  auto Locked = catchUp();
  if (!Bytes) {
    ++NumEmpty[Start];
    return;
  }
  // What this lies in, or replaces, no longer answers for all of its bytes.
  auto It = Outermost.upper_bound(Start);
  for (It = It == Outermost.begin() ? It : std::prev(It);
       It != Outermost.end() && It->first < Start + Bytes; ++It)
    Shortcuts.remove(It->first);
  insert(Start, Bytes, BlockId, Name, Where, Are, Clock.tick());
  noteChange();
}

void Regions::remove(uint64_t Start, const Place &Where) {
  auto Locked = catchUp();
  if (auto Empty = NumEmpty.find(Start); Empty != NumEmpty.end()) {
    if (!--Empty->second)
      NumEmpty.erase(Empty);
  } else if (erase(Start, Where, Clock.tick())) {
    noteChange();
  }
}

void Regions::changeLater(uint64_t Start, uint64_t Bytes, const char *Name,
                          const Place &Where, bool IsCaptured, int8_t Device) {
  constexpr size_t Longest = 2048;
  std::lock_guard Locked(Lock);
  HasBusyPool.store(true, std::memory_order_relaxed);
  if (Bytes)
    Shortcuts.add({Start, Bytes, Device});
  else
    Shortcuts.remove(Start);
  Backlog.push_back({Start, Bytes, Clock.tick(), Name, Where.StackNumber,
                     Where.ScriptLine, IsCaptured, Device});
  noteChange();
  if (Backlog.size() == Longest)
    applyBacklog();
}

void Regions::applyBacklog() {
  if (Backlog.empty())
    return;
  // No block has gone meanwhile, and most regions start where others did.
  std::array<std::pair<uint64_t, uint64_t>, 1 << 7> Ids{};
  auto BlockAt = [&](uint64_t Start) {
    auto &[Address, Id] = Ids[bucketOf(Start, 7)];
    if (std::exchange(Address, Start) != Start)
      Id = Cuda.bufferId(Start);
    return Id;
  };
  for (const Change &C : Backlog) {
    Place Where{{}, C.StackNumber, C.ScriptLine};
    // After a fault the driver knows no block, but a report needs the regions.
    if (C.Bytes)
      insert(C.Start, C.Bytes, BlockAt(C.Start), C.Name, Where,
             {/*IsPartial=*/false, C.IsCaptured}, C.Moment)
          .Device = C.Device;
    else
      erase(C.Start, Where, C.Moment);
  }
  Backlog.clear();
}

std::unique_lock<std::mutex> Regions::catchUp() {
  std::unique_lock Locked(Lock);
  applyBacklog();
  return Locked;
}

Regions::Region &Regions::insert(uint64_t Start, uint64_t Bytes,
                                 uint64_t BlockId, const char *Name,
                                 const Place &Where, Traits Are,
                                 uint64_t Moment) {
  // A pool that never removes its regions must not nest them for ever.
  constexpr unsigned Deepest = 16;
  uint64_t End = Start + Bytes;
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
  // What else lay here is gone. Pools often give out the same start again.
  Entry *Same = nullptr;
  while (At != In->end() && At->first < End)
    if (retire(*At, Moment); At->first == Start)
      Same = &*At++;
    else
      At = In->erase(At);
  Entry &New = Same ? *Same : *In->try_emplace(At, Start);
  Region &R = New.second;
  R.End = End, R.BlockId = BlockId, R.Serial = ++NumSerials;
  R.IsFreed = false, R.Device = -1, R.IsPartial = Are.IsPartial;
  R.Story.Allocated = Where, R.Story.Name = Name ? Name : "";
  R.Story.Since = Moment, R.Story.Until = UINT64_MAX;
  R.Inner.clear();
  if (Are.IsCaptured)
    addReplayed(New);
  return R;
}

bool Regions::erase(uint64_t Start, const Place &Where, uint64_t Moment) {
  // The innermost with this start is the latest.
  Level *In = nullptr, *Next = &Outermost;
  Entry *Found = nullptr;
  for (; Entry *E = holder(*Next, Start); Next = &E->second.Inner)
    if (E->first == Start)
      In = Next, Found = E;
  Region *R = Found ? &Found->second : nullptr;
  if (!R || R->IsFreed)
    return false;
  R->IsFreed = true, R->Story.Freed = Where, R->Story.Until = Moment;
  // An inner region's bytes fall back to the one around it.
  if (In != &Outermost || R->IsPartial) {
    retire(*Found, Moment);
    In->erase(Start);
    return true;
  }
  for (const Entry &Child : R->Inner)
    retire(Child, Moment);
  R->Inner.clear();
  return true;
}

/// The outermost region at \p Address. A block may be freed, unseen, with its
/// regions still declared. One id does not cover a block that is mapped piece
/// by piece.
Regions::Entry *Regions::currentAt(uint64_t Address, const Allocation &Block) {
  Entry *E = holder(Outermost, Address);
  if (!E || E->second.BlockId == Block.Id ||
      E->second.BlockId == Cuda.bufferId(E->first))
    return E;
  Outermost.erase(uint64_t(E->first));
  return nullptr;
}

void Regions::addReplayed(const Entry &E) {
  uint64_t Start = E.first;
  const Region &R = E.second;
  auto IsStale = [&](const Entry &Old) {
    return Old.second.BlockId != R.BlockId &&
           Old.second.BlockId != Cuda.bufferId(Old.first);
  };
  for (auto Above = Replayed.upper_bound(Start);
       Above != Replayed.begin() && std::prev(Above)->second.End >= R.End;
       Replayed.erase(std::prev(Above)))
    if (!IsStale(*std::prev(Above)))
      return;
  auto At = Replayed.lower_bound(Start);
  while (At != Replayed.end() && At->second.End <= R.End)
    At = Replayed.erase(At);
  Replayed.insert(At, E);
}

bool Regions::meetsReplayed(uint64_t Start, uint64_t End) const {
  auto Above = Replayed.lower_bound(End);
  return Above != Replayed.begin() && std::prev(Above)->second.End > Start;
}

/// Which graph ran last is not known, so the pointer may reach all that any has
/// had there.
void Regions::applyReplays(uint64_t Pointer, const Allocation &Block,
                           RegionsAround &Near) {
  for (auto It = std::make_reverse_iterator(Replayed.upper_bound(Pointer));
       It != Replayed.rend() && It->second.End >= Pointer; ++It) {
    if (It->second.BlockId != Block.Id &&
        It->second.BlockId != Cuda.bufferId(It->first))
      continue;
    Allocation A = describe(*It, Block);
    std::optional<Allocation> &Own =
        A.holds(Pointer) ? Near.Holder : Near.Ending;
    if (!Own || Own->IsFreed)
      Own = A;
    uint64_t Start = std::min(Own->Start, A.Start);
    if (A.end() > Own->end())
      Own = A;
    Own->Bytes = Own->end() - Start, Own->Start = Start;
    Near.IsEndingPartial |= !A.holds(Pointer) && It->second.IsPartial;
  }
}

RegionsAround Regions::around(uint64_t Pointer, const Allocation &Block,
                              bool AfterReplays) {
  auto Locked = catchUp();
  RegionsAround Near;
  Entry *At = currentAt(Pointer, Block),
        *Before =
            At && At->first < Pointer ? At : currentAt(Pointer - 1, Block);
  Entry *Holder = innermost(At, Pointer),
        *Ending = liveEndingAt(Before, Pointer);
  if (Holder)
    Near.Holder = describe(*Holder, Block);
  if (Ending)
    Near.Ending = describe(*Ending, Block),
    Near.IsEndingPartial = Ending->second.IsPartial;
  if (AfterReplays)
    applyReplays(Pointer, Block, Near);
  if (Near.Holder || Near.Ending)
    return Near;
  constexpr int MostSteps = 64;
  auto FirstOf = [&](auto It, const auto &End) -> std::optional<Allocation> {
    for (int Step = 0; It != End && Step < MostSteps &&
                       It->first < Block.end() && It->second.End > Block.Start;
         ++It, ++Step)
      if (const Region &R = It->second;
          !R.IsFreed && R.BlockId == Cuda.bufferId(It->first))
        return R.IsPartial ? std::nullopt : std::optional(describe(*It, Block));
    return std::nullopt;
  };
  auto Above = Outermost.upper_bound(Pointer);
  Near.Before = FirstOf(std::make_reverse_iterator(Above), Outermost.rend());
  Near.After = FirstOf(Above, Outermost.end());
  return Near;
}

std::optional<LiveExtents::Extent> Regions::liveAt(uint64_t Pointer) {
  if (std::optional<LiveExtents::Extent> Known = Shortcuts.holding(Pointer))
    return Known;
  applyBacklog();
  Entry *E = innermost(holder(Outermost, Pointer), Pointer);
  if (!E || E->second.IsFreed)
    return std::nullopt;
  const auto &[Start, R] = *E;
  LiveExtents::Extent Found{Start, R.End - Start, R.Device};
  if (R.isBusy() && R.Inner.empty()) {
    Shortcuts.add(Found);
    Shortcuts.addInner(Pointer, Start);
  }
  return Found;
}

bool Regions::covers(uint64_t Pointer, Wide Low, Wide High) {
  std::lock_guard Locked(Lock);
  std::optional<LiveExtents::Extent> Own = liveAt(Pointer);
  return Own && Own->Start <= Low && High <= Own->Start + Own->Bytes;
}

bool Regions::boundByBusyPool(std::vector<Buffer> &Buffers,
                              const std::vector<uint32_t> &Passed, int Device) {
  std::lock_guard Locked(Lock);
  for (uint32_t I : Passed) {
    Buffer &B = Buffers[I];
    std::optional<LiveExtents::Extent> Own = liveAt(B.Pointer);
    if (!Own || Own->Device != Device)
      return false;
    B.Low = Own->Start, B.High = Own->Start + Own->Bytes;
  }
  return true;
}

/// Past this many, none is trusted, as a later capture may have needed more.
constexpr size_t MostCaptured = 1 << 18;

void Regions::noteCapture(const void *Kernel, uint64_t Pointer,
                          const Allocation &Block) {
  RegionsAround Now = around(Pointer, Block, /*AfterReplays=*/false);
  auto Locked = catchUp();
  if (Captured.size() < MostCaptured)
    addCapture(Captured[{Kernel, Pointer}], Pointer, Block, Now);
}

void Regions::noteReplayed(uint64_t Pointer) {
  auto Locked = catchUp();
  if (Entry *E = holder(Outermost, Pointer);
      E && E->second.isBusy() && !E->second.IsFreed)
    addReplayed(*E);
}

std::optional<RegionReach> Regions::captured(const void *Kernel,
                                             uint64_t Pointer,
                                             const Allocation &Block) {
  auto Locked = catchUp();
  auto It = Captured.find({Kernel, Pointer});
  if (It == Captured.end() || It->second.Owner.Id != Block.Id ||
      Captured.size() == MostCaptured)
    return std::nullopt;
  return It->second;
}

void Regions::flatten(Entry &E, std::vector<Piece> &Pieces) {
  uint64_t Start = E.first, At = Start;
  Region &R = E.second;
  auto CoverUpTo = [&](uint64_t End) {
    if (At < End)
      Pieces.push_back({{At, End - 1, Start, R.IsFreed ? 0 : R.End - Start},
                        borderAt(E, At)});
  };
  for (Entry &Child : R.Inner) {
    CoverUpTo(Child.first);
    flatten(Child, Pieces);
    At = Child.second.End;
  }
  CoverUpTo(R.End);
}

std::vector<Regions::Piece>
Regions::pieces(const std::function<bool(uint64_t)> &IsWatched) {
  // They are listed again after each change.
  constexpr size_t Most = 2048;
  auto Locked = catchUp();
  std::vector<Piece> Pieces;
  if (Outermost.size() > Most)
    return Pieces;
  uint64_t LiveBlock = 0;
  for (Entry &E : Outermost)
    if (const Region &R = E.second;
        (!R.IsFreed || IsWatched(E.first)) && !meetsReplayed(E.first, R.End) &&
        (R.BlockId == LiveBlock || R.BlockId == Cuda.bufferId(E.first)))
      LiveBlock = R.BlockId, flatten(E, Pieces);
  return Pieces;
}

std::optional<Allocation> Regions::behindRange(uint64_t Start, uint64_t Bytes) {
  auto Locked = catchUp();
  // A range that spans a border ends with the second region.
  uint64_t Last = Bytes ? Start + Bytes - 1 : Start;
  auto Reaches = [&](const Entry &E) {
    uint64_t Border = borderAt(E, E.first);
    return (Border ? Border : E.first) <= Start;
  };
  Entry *Found = nullptr;
  for (Entry *E = holder(Outermost, Last); E; E = holder(E->second.Inner, Last))
    if (Bytes ? E->second.End == Last + 1 && Reaches(*E) && E->first >= Start &&
                    (!Found || Found->first != Start)
              : E->second.IsFreed)
      Found = E;
  if (!Found || Found->second.BlockId != Cuda.bufferId(Found->first))
    return std::nullopt;
  Allocation Block;
  Block.Id = Found->second.BlockId;
  return describe(*Found, Block);
}

Life Regions::lifeOf(const Allocation &Wanted) {
  auto Locked = catchUp();
  for (Entry *E = holder(Outermost, Wanted.Start); E;
       E = holder(E->second.Inner, Wanted.Start))
    if (E->second.Serial == Wanted.Region)
      return E->second.Story;
  for (const Past &Old : Retired)
    if (Old.Serial == Wanted.Region)
      return Old.Story;
  for (const auto &[Start, R] : Replayed)
    if (R.Serial == Wanted.Region)
      return R.Story;
  return {};
}

void Regions::recall(Recollection &Into) {
  auto Locked = catchUp();
  for (Entry *E = holder(Outermost, Into.Address); E;
       E = holder(E->second.Inner, Into.Address))
    Into.consider(describe(*E, {}), E->second.Story);
  for (const Past &Old : Retired) {
    Allocation A;
    A.Start = Old.Start, A.Bytes = Old.End - Old.Start, A.Region = Old.Serial;
    A.IsSeen = true;
    Into.consider(A, Old.Story);
  }
}

bool Regions::isReplayed(uint64_t Address) {
  auto Locked = catchUp();
  return meetsReplayed(Address, Address + 1);
}

} // namespace gpubounds
