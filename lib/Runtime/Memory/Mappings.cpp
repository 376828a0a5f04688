// The part of Allocations that only reports use: mappings, and the past.
#include "Runtime/Memory/Allocations.h"

namespace gpubounds {

void Allocations::addMapping(uint64_t Start, uint64_t Bytes,
                             const Place &Where) {
  std::optional<Allocation> A = askDriver(Start);
  if (!A)
    return;
  A->Start = Start, A->Bytes = Bytes ? Bytes : A->Bytes, A->IsSeen = true;
  std::lock_guard Locked(Lock);
  Mapped[Start] = {*A, {Where, {}, "", 0, "", Clock.tick()}};
  if (Held.count(A->end()))
    noteEdit(A->end());
  ++Additions;
}

void Allocations::removeMappings(uint64_t Start, uint64_t Bytes, const char *By,
                                 const Place &Where) {
  std::lock_guard Locked(Lock);
  for (auto It = Mapped.lower_bound(Start);
       It != Mapped.end() && It->first - Start < Bytes; It = Mapped.erase(It)) {
    Record &R = It->second;
    R.What.IsFreed = true, R.Story.Freed = Where, R.Story.FreedBy = By;
    R.Story.Until = Clock.tick();
    bury(std::move(R), Unmapped);
  }
  ++Losses;
}

void Allocations::endReservation(uint64_t Start, uint64_t Bytes) {
  std::lock_guard Locked(Lock);
  for (size_t I = Unmapped.size(); I--;)
    if (Unmapped[I].What.Start - Start < Bytes) {
      bury(std::move(Unmapped[I]));
      Unmapped.erase(Unmapped.begin() + ptrdiff_t(I));
    }
  ++Losses;
}

Recollection Allocations::recall(uint64_t Address, uint64_t Moment,
                                 uint64_t CapturedAt) {
  Recollection Block{Address, Moment};
  std::shared_lock Locked(Lock);
  for (const auto *Live : {&Held, &Mapped})
    if (auto It = Live->upper_bound(Address); It != Live->begin())
      --It, Block.consider(It->second.What, It->second.Story);
  for (const auto *Past : {&Gone, &Unmapped})
    for (const Record &R : *Past)
      Block.consider(R.What, R.Story);
  Locked.unlock();

  bool IsReplayed = Pools.isReplayed(Address);
  Recollection Region{Address, IsReplayed ? CapturedAt : Moment};
  Pools.recall(Region);
  if (!Region.What || (IsReplayed && Region.What->IsFreed) ||
      (Block.What &&
       (Block.What->IsFreed || Block.Story.Since > Region.Story.Since)))
    return Block;
  if (Block.What)
    Region.What->Device = Block.What->Device,
    Region.What->Kind = Block.What->Kind;
  return Region;
}

} // namespace gpubounds
