#include "Runtime/Memory/Allocations.h"

namespace gpubounds {

std::optional<Allocation> Allocations::askDriver(uint64_t Address) const {
  CUpointer_attribute Wanted[] = {
      CU_POINTER_ATTRIBUTE_BUFFER_ID,   CU_POINTER_ATTRIBUTE_RANGE_START_ADDR,
      CU_POINTER_ATTRIBUTE_RANGE_SIZE,  CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL,
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_IS_MANAGED};
  Allocation A;
  int Device = 0;
  unsigned Type = 0, IsManaged = 0;
  void *Into[] = {&A.Id, &A.Start, &A.Bytes, &Device, &Type, &IsManaged};
  if (Cuda.cuPointerGetAttributes(std::size(Wanted), Wanted, Into, Address) !=
          CUDA_SUCCESS ||
      !A.Id || !A.holds(Address))
    return std::nullopt;
  A.Device = Device;
  A.Kind = IsManaged                    ? MemoryKind::Managed
           : Type == CU_MEMORYTYPE_HOST ? MemoryKind::Pinned
                                        : MemoryKind::Device;
  return A;
}

void Allocations::add(Allocation Asked, const Place &Where, uint64_t ContextId,
                      std::shared_ptr<void> Guard) {
  std::optional<Allocation> Known = askDriver(Asked.Start);
  if (!Known) {
    // It was captured into a graph.
    expectUndescribedMemory();
    return;
  }
  Asked.Id = Known->Id, Asked.Device = Known->Device, Asked.IsSeen = true;
  std::lock_guard Locked(Lock);
  // Whatever lay here was freed unseen.
  auto First = Held.lower_bound(Asked.Start);
  if (First != Held.begin() && std::prev(First)->second.What.holds(Asked.Start))
    --First;
  for (auto End = Held.lower_bound(Asked.end()); First != End;
       First = Held.erase(First))
    noteEdit(First->first);
  noteEdit(Asked.Start);
  Held[Asked.Start] = {
      Asked, {Where, {}, "", ContextId, "", Clock.tick()}, std::move(Guard)};
  ++Additions;
}

/// Whoever is further behind is no worse off with all that are held.
void Allocations::noteEdit(uint64_t Start) {
  Edited.push_back(Start), ++NumEdits;
  while (Edited.size() > Held.size())
    Edited.pop_front();
}

void Allocations::bury(Record R, std::deque<Record> &Into) {
  constexpr size_t MostGone = 1024;
  R.Guard.reset();
  Into.push_front(std::move(R));
  if (Into.size() > MostGone)
    Into.pop_back();
}

bool Allocations::markFreed(const Allocation &A, const char *By,
                            const Place &Where) {
  std::lock_guard Locked(Lock);
  auto It = Held.find(A.Start);
  if (It == Held.end() || It->second.What.Id != A.Id)
    bury({A, {}});
  Record &R = It != Held.end() && It->second.What.Id == A.Id ? It->second
                                                             : Gone.front();
  if (R.What.IsFreed)
    return false;
  R.What.IsFreed = true, R.Story.Freed = Where, R.Story.FreedBy = By;
  R.Story.Until = Clock.tick();
  noteEdit(A.Start);
  ++Losses;
  return true;
}

void Allocations::remove(const Allocation &A) {
  std::lock_guard Locked(Lock);
  auto It = Held.find(A.Start);
  if (It == Held.end() || It->second.What.Id != A.Id)
    return;
  if (It->second.What.IsFreed)
    bury(std::move(It->second));
  Held.erase(It);
  noteEdit(A.Start);
  ++Losses;
}

void Allocations::noteNeighbour(const Allocation &A) {
  std::lock_guard Locked(Lock);
  noteEdit(A.Start);
  ++Additions;
}

void Allocations::removeAll(uint64_t ContextId, const char *By,
                            const Place &Where) {
  std::lock_guard Locked(Lock);
  for (auto It = Held.begin(); It != Held.end();) {
    auto &[What, Story, Guard] = It->second;
    // A pool's memory outlives a reset.
    if (Story.ContextId != ContextId || What.Kind == MemoryKind::Pool) {
      ++It;
      continue;
    }
    What.IsFreed = true, Story.Freed = Where, Story.FreedBy = By;
    Story.Until = Clock.tick(), Story.WasReset = true;
    noteEdit(It->first);
    bury(std::move(It->second));
    It = Held.erase(It);
  }
  ++Losses;
}

std::optional<Allocation> Allocations::holding(uint64_t Address) {
  std::optional<Allocation> A = askDriver(Address);
  if (!A)
    return std::nullopt;
  std::shared_lock Locked(Lock);
  auto It = Held.find(A->Start);
  return It != Held.end() && It->second.What.Id == A->Id ? It->second.What : *A;
}

std::optional<Allocation> Allocations::disguised(uint64_t Address) {
  std::optional<Allocation> A = preceding(Address);
  // Pitched memory is padded by a row, which cannot be longer than the rest.
  bool MayHold = A && Address - A->Start < 2 * A->Bytes + Padding;
  return MayHold && (A->IsPadded || A->IsFreed) ? holding(Address)
                                                : std::nullopt;
}

/// A range that the program itself has placed. A reservation has no context and
/// no pool, and where it is not mapped, no id.
std::optional<Allocation> Allocations::pieceAt(uint64_t Address) {
  CUpointer_attribute Wanted[] = {
      CU_POINTER_ATTRIBUTE_RANGE_START_ADDR, CU_POINTER_ATTRIBUTE_RANGE_SIZE,
      CU_POINTER_ATTRIBUTE_MEMORY_TYPE, CU_POINTER_ATTRIBUTE_CONTEXT,
      CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE};
  Allocation A;
  unsigned Type = 0;
  void *Owner = nullptr, *Pool = nullptr;
  void *Into[] = {&A.Start, &A.Bytes, &Type, &Owner, &Pool};
  if (Cuda.cuPointerGetAttributes(std::size(Wanted), Wanted, Into, Address) !=
          CUDA_SUCCESS ||
      !A.holds(Address) || Pool)
    return std::nullopt;
  if (!Owner)
    return A;
  if (Type != CU_MEMORYTYPE_HOST)
    return std::nullopt;
  std::optional<Allocation> Pinned = holding(Address);
  return Pinned && !Pinned->IsSeen ? Pinned : std::nullopt;
}

std::optional<Allocation> Allocations::joined(Allocation A) {
  std::optional<Allocation> Whole = pieceAt(A.Start), Next;
  if (!Whole)
    return std::nullopt;
  auto Meets = [&](uint64_t Address) {
    Next = pieceAt(Address);
    return Next && Next->Kind == Whole->Kind;
  };
  while (Meets(Whole->Start - 1))
    Whole->Bytes = Whole->end() - Next->Start, Whole->Start = Next->Start;
  while (Meets(Whole->end()))
    Whole->Bytes = Next->end() - Whole->Start;
  return Whole;
}

size_t Allocations::numHeld() {
  std::shared_lock Locked(Lock);
  return Held.size();
}

std::optional<Allocation> Allocations::goneFrom(uint64_t Address) {
  std::shared_lock Locked(Lock);
  for (const Record &R : Gone)
    if (R.What.holds(Address))
      return R.What;
  return std::nullopt;
}

std::optional<Allocation> Allocations::startingAt(uint64_t Start,
                                                  bool IsFreed) {
  std::shared_lock Locked(Lock);
  auto It = Held.find(Start);
  if (It != Held.end() && (It->second.What.IsFreed || !IsFreed))
    return It->second.What;
  for (const Record &R : Gone)
    if (R.What.Start == Start)
      return R.What;
  return std::nullopt;
}

std::optional<Allocation> Allocations::preceding(uint64_t Address) {
  std::shared_lock Locked(Lock);
  auto It = Held.upper_bound(Address);
  return It == Held.begin() ? std::nullopt
                            : std::optional(std::prev(It)->second.What);
}

std::optional<Allocation> Allocations::following(uint64_t Address) {
  std::shared_lock Locked(Lock);
  for (auto It = Held.upper_bound(Address); It != Held.end(); ++It)
    if (!It->second.What.IsFreed)
      return It->second.What;
  return std::nullopt;
}

Allocations::Edits Allocations::editsSince(uint64_t Count, size_t NumGone) {
  std::shared_lock Locked(Lock);
  Edits News{{}, NumEdits - Count > Edited.size(), {}, NumEdits};
  auto Add = [&](const Record &R) {
    News.Places.push_back({R.What.Start, R.What, R.Story.ContextId});
  };
  if (News.IsWhole)
    for (const auto &[Start, R] : Held)
      Add(R);
  else
    for (auto At = Edited.end() - (NumEdits - Count); At != Edited.end(); ++At)
      if (auto It = Held.find(*At); It != Held.end())
        Add(It->second);
      else
        News.Places.push_back({*At});
  for (size_t I = 0; I < std::min(NumGone, Gone.size()); ++I)
    News.Gone.push_back(Gone[I].What);
  return News;
}

Life Allocations::lifeOf(const Allocation &A) {
  if (A.Region)
    return Pools.lifeOf(A);
  std::shared_lock Locked(Lock);
  if (auto It = Held.find(A.Start);
      It != Held.end() && It->second.What.Id == A.Id)
    return It->second.Story;
  for (const Record &R : Gone)
    if (R.What.Id == A.Id)
      return R.Story;
  return {};
}

void Allocations::noteFailure(FailedAllocation Failed) {
  std::lock_guard Locked(Lock);
  LastFailure = std::move(Failed);
  ++Losses;
}

std::optional<FailedAllocation> Allocations::lastFailure() {
  std::shared_lock Locked(Lock);
  return LastFailure;
}

void Allocations::expectUndescribedMemory() {
  if (!HasUndescribed.exchange(true))
    ++Losses;
}

} // namespace gpubounds
