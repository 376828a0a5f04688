#include "Runtime/Memory/Bounds.h"

#include <algorithm>
#include <cassert>
#include <utility>

namespace gpubounds {

const char *name(BoundsRule Rule) {
  constexpr const char *Names[] = {"own",      "unknown",  "base",     "part",
                                   "nearest",  "captured", "way-back", "border",
                                   "adjacent", "stencil",  "ahead",    "slack"};
  static_assert(std::size(Names) == NumBoundsRules);
  return Names[size_t(Rule)];
}

bool shields(const Allocation &Before, uint64_t Start) {
  return Before.IsPadded && Start - (Before.end() + Padding) < Granule;
}

static void reach(Buffer &B, uint64_t Low, uint64_t High, BoundsRule Rule) {
  if (Low != B.Low || High != B.High)
    B.Low = Low, B.High = High, B.By = Rule;
}

static void reachAlso(Buffer &B, const Allocation &A, BoundsRule Rule) {
  reach(B, std::min(B.Low, A.Start), std::max(B.High, A.end()), Rule);
}

/// No GPU memory lies this low.
constexpr uint64_t NearNull = uint64_t(1) << 32;

static void reachAnywhere(Buffer &B) {
  B.State = PointerState::Unknown;
  reach(B, B.Pointer - abi::Anywhere, B.Pointer + abi::Anywhere,
        BoundsRule::Unknown);
}

static std::optional<Allocation> live(uint64_t Address, MemoryMap &Memory) {
  std::optional<Allocation> A = Memory.holding(Address);
  return A && Memory.stateOf(*A) == PointerState::Live ? A : std::nullopt;
}

static std::optional<Allocation> nearer(uint64_t Pointer,
                                        std::optional<Allocation> Before,
                                        std::optional<Allocation> After) {
  return Before && (!After || Pointer - Before->end() <= After->Start - Pointer)
             ? Before
             : After;
}

/// For a pointer in the gap between allocations.
static std::optional<Allocation> nearest(uint64_t Pointer, MemoryMap &Memory) {
  uint64_t GranuleStart = Pointer / Granule * Granule;
  std::optional<Allocation> Before = live(Pointer - 1, Memory);
  if (!Before && GranuleStart != Pointer)
    Before = live(GranuleStart, Memory);
  if (Before && Before->end() == Pointer)
    return Before;
  std::optional<Allocation> After = live(GranuleStart + Granule, Memory);
  // Beside pinned memory lies pageable memory, which some GPUs can reach.
  if (Before && Before->Kind == MemoryKind::Pinned)
    Before.reset();
  if (After && (After->Start <= Pointer || After->Kind == MemoryKind::Pinned))
    After.reset();
  return nearer(Pointer, Before, After);
}

/// For a pointer that the driver does not know.
static void classify(Buffer &B, MemoryMap &Memory) {
  if (std::optional<Allocation> Gone = Memory.goneFrom(B.Pointer))
    B.State = PointerState::Freed, B.Owner = *Gone;
  else if (B.Owner.Id)
    return;
  else if (!Memory.reachesPageableMemory() && Memory.isOnHost(B.Pointer))
    B.State = PointerState::OnHost;
  else if (B.Pointer < NearNull && Memory.hasFailedAllocation() &&
           !Memory.isOnHost(B.Pointer))
    B.State = PointerState::Null;
  else
    reachAnywhere(B);
}

void MemoryMap::locate(uint64_t Pointer, Buffer &Found) {
  Buffer &B = Found = {Pointer, Pointer, Pointer};
  B.IsClearOfBorders = true;
  if (Pointer < abi::NullPage) {
    B.State = PointerState::Null;
    return;
  }
  std::optional<Allocation> Holder = holding(Pointer);
  if (Holder)
    B.Owner = *Holder, B.State = stateOf(*Holder);
  if (Holder && Holder->holds(Pointer)) {
    if (B.State == PointerState::Live)
      reach(B, Holder->Start, Holder->end(), BoundsRule::Own);
    if (Pointer == Holder->Start) {
      std::optional<Allocation> Before = preceding(Pointer - 1);
      B.IsClearOfBorders = Before && shields(*Before, Pointer);
    }
  } else {
    // It may be the end of a live neighbour, even if it is also freed memory.
    if (std::optional<Allocation> Near = nearest(Pointer, *this)) {
      B.Owner = *Near, B.State = PointerState::Live;
      reach(B, Near->Start, Near->end(), BoundsRule::Nearest);
    }
    if (!Holder)
      classify(B, *this);
  }
  // Programs pass p - offset, which may lie in anything, and add the offset
  // back on the GPU. Other accesses through it are still what its state says.
  if ((B.State == PointerState::OnHost || B.State == PointerState::Freed) &&
      Pointer != B.Owner.Start &&
      (B.By != BoundsRule::Nearest || Pointer != B.High))
    if (std::optional<Allocation> Next = following(Pointer);
        Next && live(Next->Start, *this))
      reach(B, Next->Start, Next->end(), BoundsRule::WayBack);
}

/// Nothing if \p Pointer may reach all of \p Block.
static std::optional<RegionReach>
regionOf(uint64_t Pointer, const Allocation &Block, const RegionsAround &Near) {
  if (Near.Holder && !Near.Holder->IsFreed) {
    bool IsOnBorder = Near.Ending && Pointer == Near.Holder->Start;
    return RegionReach{*Near.Holder, Near.Holder->Start,
                       IsOnBorder ? Near.Ending->Start : 0};
  }
  // A part that was not declared may start here.
  if (Near.Ending && (Near.IsEndingPartial || Pointer == Block.Start))
    return std::nullopt;
  std::optional<Allocation> Own =
      Near.Ending   ? Near.Ending
      : Near.Holder ? Near.Holder
                    : nearer(Pointer, Near.Before, Near.After);
  return Own ? std::optional(RegionReach{*Own, Own->Start}) : std::nullopt;
}

static void cover(RegionReach &Into, const RegionReach &Other) {
  Into.Low = std::min(Into.Low, Other.Low);
  if (Other.Before && (!Into.Before || Other.Before < Into.Before))
    Into.Before = Other.Before;
  if (Other.Owner.end() > Into.Owner.end())
    Into.Owner = Other.Owner;
}

void addCapture(RegionReach &Kept, uint64_t Pointer, const Allocation &Block,
                const RegionsAround &Now) {
  std::optional<RegionReach> Own = regionOf(Pointer, Block, Now);
  if (!Own || Own->Owner.IsFreed)
    Kept = {Block, Block.Start};
  else if (Kept.Owner.Id != Block.Id)
    Kept = *Own;
  else
    cover(Kept, *Own);
}

/// From a pool's block to its region.
static void narrowToRegion(Buffer &B, MemoryMap &Memory, bool AsCaptured) {
  if (B.State != PointerState::Live || !Memory.hasRegions())
    return;
  std::optional<RegionReach> Then =
      AsCaptured ? Memory.captured(B.Pointer, B.Owner) : std::nullopt;
  if (AsCaptured && !Then)
    return;
  std::optional<RegionReach> Now =
      regionOf(B.Pointer, B.Owner, Memory.regionsAt(B.Pointer, B.Owner));
  if (Then) {
    // The program may have given a node this pointer since, for a larger
    // region.
    if (Now && Now->Owner.holds(B.Pointer))
      cover(*Then, *Now);
    B.Owner = Then->Owner, B.Owner.IsFreed = false;
    reach(B, Then->Low, B.Owner.end(), BoundsRule::Captured);
    B.RegionBefore = Then->Before < Then->Low ? Then->Before : 0;
  } else if (Now) {
    B.Owner = Now->Owner;
    if (B.Owner.IsFreed)
      B.State = PointerState::Freed, B.Low = B.High = B.Pointer;
    else
      B.Low = B.Owner.Start, B.High = B.Owner.end();
    B.By = B.Owner.holds(B.Pointer) ? BoundsRule::Own : BoundsRule::Nearest;
    B.RegionBefore = Now->Before;
  }
}

uint64_t borderOf(Buffer &B, MemoryMap &Memory) {
  B.IdBefore = B.IsClearOfBorders ? 0 : Memory.idAt(B.Pointer - 1);
  if (!B.IdBefore)
    return B.RegionBefore;
  Buffer Before;
  Memory.locate(B.Pointer - 1, Before);
  return Before.State == PointerState::Live && Before.Owner.end() == B.Pointer
             ? Before.Owner.Start
             : B.RegionBefore;
}

/// Only a base at an allocation's start is believed. Any other may itself have
/// been moved out of its buffer.
static void followBase(Buffer &B, const abi::PointerOrigin &Origin,
                       MemoryMap &Memory) {
  uint64_t Base = uintptr_t(Origin.Base), Pointer = B.Pointer;
  if (Base == Pointer && !Origin.IsBaseNew)
    return;
  Buffer From = B;
  if (!B.Owner.holds(Pointer) || B.Owner.Start != Base)
    Memory.locate(Base, From);
  const Allocation &A = From.Owner;
  if (From.State != PointerState::Live || !A.IsSeen || A.Start != Base ||
      (Pointer < Base && !Origin.IsBaseNew && borderOf(From, Memory)))
    return;
  bool IsOutside = !A.holds(Pointer) && Pointer != A.end();
  // No overrun is likely to end there. A distance that was not seen does.
  if (IsOutside && B.State == PointerState::Live && B.Owner.Start == Pointer)
    return;
  B = From, B.Pointer = Pointer;
  B.IsSettled = B.IsClearOfBorders = true;
  B.By = A.holds(Pointer) ? BoundsRule::Own : BoundsRule::Base;
}

void findOwner(uint64_t Pointer, const abi::PointerOrigin *Origin,
               MemoryMap &Memory, Buffer &Found) {
  bool IsInPart = Origin && Origin->PartEnd;
  Memory.locate(IsInPart ? Origin->PartStart : Pointer, Found);
  if (Origin)
    followBase(Found, *Origin, Memory);
  // A pool steps from its block's start to its regions.
  if (Found.By != BoundsRule::Base || Found.Pointer == Found.Owner.end())
    narrowToRegion(Found, Memory, Memory.isInGraph());
  Found.IsSettled &= !Found.Owner.Region;
  if (IsInPart && Found.State == PointerState::Live) {
    uint64_t Low = std::max(Found.Low, Origin->PartStart);
    Found.High = std::max(Low, std::min(Found.High, Origin->PartEnd));
    Found.Low = Low, Found.By = BoundsRule::Part;
    Found.IsSettled = Found.IsClearOfBorders = true;
  }
  Found.Pointer = Pointer;
}

/// They may all be one array. False if \p B's memory is of another kind.
static bool joinAdjacent(Buffer &B, MemoryMap &Memory) {
  if (B.State != PointerState::Live || B.Owner.IsSeen)
    return false;
  std::optional<Allocation> Whole = Memory.joined(B.Owner);
  if (!Whole)
    return false;
  reachAlso(B, *Whole, BoundsRule::Adjacent);
  // Such a GPU also reaches the parts of the array that are not registered.
  if (Whole->Kind == MemoryKind::Pinned && Memory.reachesPageableMemory())
    reachAnywhere(B);
  return true;
}

static void allowInto(Buffer &B, const Allocation &Home) {
  // Whole buffers of one size are evenly spaced too.
  if (B.IsSettled || B.Pointer == B.Owner.Start || B.Pointer == B.Owner.end())
    return;
  if (B.State == PointerState::Live)
    reachAlso(B, Home, BoundsRule::Stencil);
  else if (B.State == PointerState::Freed || B.State == PointerState::OnHost)
    reach(B, Home.Start, Home.end(), BoundsRule::Stencil);
}

/// A stencil passes p - d, p and p + d, of which one may lie in a neighbour. It
/// may then also reach p's buffer.
static void widenStencils(std::vector<Buffer> &Buffers,
                          const std::vector<uint32_t> &Passed) {
  for (uint32_t Side : Passed) {
    const Buffer &Inside = Buffers[Side];
    const Allocation &Home = Inside.Owner;
    if (Inside.State != PointerState::Live || Inside.Pointer == Home.Start)
      continue;
    for (uint32_t Middle : Passed) {
      uint64_t Centre = Buffers[Middle].Pointer,
               Mirrored = 2 * Centre - Inside.Pointer;
      if (Centre < Home.Start || Centre > Home.end() || Home.holds(Mirrored))
        continue;
      for (uint32_t Other : Passed)
        if (Buffers[Other].Pointer == Mirrored)
          allowInto(Buffers[Other], Home);
    }
  }
}

/// Programs pass p - 1 to count from 1, and so a pointer may belong to a buffer
/// that starts this many bytes after it. 0 if none can start so near.
static uint64_t slackOf(const Buffer &B, uint64_t ElementBytes) {
  constexpr uint64_t LargestVector = 16;
  const Allocation &A = B.Owner;
  if (!A.holds(B.Pointer))
    return std::max(ElementBytes, Padding + Granule);
  // A neighbour with no padding leaves as much room as one with.
  uint64_t Slack = std::max(ElementBytes, A.Region ? LargestVector : Padding);
  return A.end() + Padding * A.IsPadded - B.Pointer <= Slack ? Slack : 0;
}

/// \p B, as a pointer into another live buffer: that of \p Probe, if it \p
/// Suits.
template <class Test>
static std::optional<Buffer> movedTo(const Buffer &B, uint64_t Probe,
                                     BoundsRule Rule, MemoryMap &Memory,
                                     Test Suits) {
  Buffer Other;
  Memory.locate(Probe, Other);
  narrowToRegion(Other, Memory, /*AsCaptured=*/false);
  if (Other.State != PointerState::Live || Other.Owner.Start == B.Owner.Start ||
      !Suits(Other.Owner))
    return std::nullopt;
  Other.Pointer = B.Pointer, Other.Low = Other.Owner.Start;
  joinAdjacent(Other, Memory);
  Other.By = Rule;
  return Other;
}

static std::optional<Buffer> neighbourWithin(uint64_t Slack, const Buffer &B,
                                             uint64_t ElementBytes,
                                             MemoryMap &Memory) {
  auto IsNear = [&](const Allocation &A) {
    return A.Start > B.Pointer
               ? A.Start - B.Pointer <= Slack
               : !B.Owner.holds(B.Pointer) && B.Pointer - A.end() <= Slack;
  };
  uint64_t InGranule = B.Pointer / Granule * Granule;
  // Where a neighbour may start. The last two are in the one before a gap.
  for (uint64_t Probe :
       {B.Pointer + ElementBytes, B.Owner.end(), InGranule + Granule,
        InGranule + 2 * Granule, B.Pointer + Slack, InGranule, InGranule - 1})
    if (auto Other = movedTo(B, Probe, BoundsRule::Slack, Memory, IsNear))
      return Other;
  return std::nullopt;
}

/// For a pointer that the program may have moved to where it is.
static void findAlternative(uint32_t Object, const Buffer &B, MemoryMap &Memory,
                            PointerUses &Kernel, Resolution &Result) {
  if (B.IsSettled || B.State == PointerState::Unknown ||
      B.State == PointerState::Null || B.Pointer == B.Owner.Start)
    return;
  uint32_t Stride = Kernel.strideOf(Object);
  uint64_t Slack = slackOf(B, Stride);
  if (!Slack && Result.ByContract != Variant::Full)
    return;
  // A pointer that is used where it lies is not on its way elsewhere.
  auto [First, Last] = Kernel.touchedAhead(Object);
  uint64_t Used = B.Pointer + First;
  if (B.Owner.holds(B.Pointer) && B.Owner.holds(Used))
    return;
  std::optional<Buffer> Other;
  // As with a - (1 + lda), for a matrix whose indices start at 1. One element
  // alone is more likely an overrun.
  if (First < abi::Anywhere && First < Last)
    Other = movedTo(B, Used, BoundsRule::Ahead, Memory,
                    [&](const Allocation &A) { return A.Start == Used; });
  if (!Other && Slack)
    Other = neighbourWithin(Slack, B, Stride, Memory);
  Result.RestsOnNeighbours |= Slack || Other;
  if (Other)
    Result.Alternatives.emplace_back(Object, *Other);
}

/// If it is a null pointer after all, what it leads to still lies near null.
static void takeAsOffset(Buffer &B) {
  if (B.Pointer >= NearNull)
    return reachAnywhere(B);
  B.State = PointerState::Null, B.IsSettled = true;
  reach(B, NearNull, abi::Anywhere, BoundsRule::Unknown);
}

void resolveBounds(std::vector<Buffer> &Buffers,
                   const std::vector<uint32_t> &Passed, MemoryMap &Memory,
                   PointerUses &Kernel, Resolution &Result) {
  assert(std::is_sorted(Passed.begin(), Passed.end()) &&
         (Passed.empty() || Passed.back() < Buffers.size()));
  Result.HasUnknownPointer = Result.RestsOnNeighbours = false;
  Result.Alternatives.clear();
  for (uint32_t I : Passed) {
    findOwner(Buffers[I].Pointer, Kernel.originOf(I), Memory, Buffers[I]);
    if (!Buffers[I].Owner.Id && Kernel.mayBeOffset(I))
      takeAsOffset(Buffers[I]);
    Result.HasUnknownPointer |= Buffers[I].State == PointerState::Unknown;
  }
  Variant &Needed = Result.ByContract = Kernel.variant();
  if (Needed == Variant::Original)
    return;

  for (uint32_t I : Passed) {
    Buffer &B = Buffers[I];
    if (B.IsSettled)
      continue;
    // If the kernel goes on from the pointer, that is not the other's end.
    if (uint64_t Start = borderOf(B, Memory);
        Start && !Kernel.takesArrays() &&
        (Needed != Variant::Full ||
         Kernel.touchedAhead(I).first == abi::Anywhere))
      reach(B, Start, B.High, BoundsRule::Border);
    Result.RestsOnNeighbours |= joinAdjacent(B, Memory);
  }
  widenStencils(Buffers, Passed);
  for (uint32_t I : Passed)
    findAlternative(I, Buffers[I], Memory, Kernel, Result);
  if (Needed == Variant::Full)
    Needed = Kernel.variant();
  if (Needed != Variant::Full || Result.Alternatives.empty())
    return;
  auto Swap = [&] {
    for (auto &[I, Other] : Result.Alternatives)
      std::swap(Buffers[I], Other);
  };
  Swap();
  Needed = Kernel.variant();
  if (Needed == Variant::Full)
    Swap();
}

} // namespace gpubounds
