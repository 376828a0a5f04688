// The program's allocations. The driver is the authority, as code without the
// plugin allocates and frees too. The tables here add the size that was asked
// for, the places, and what has been freed.
#pragma once

#include "Runtime/Memory/Borders.h"
#include "Runtime/Memory/Regions.h"

#include <atomic>
#include <deque>
#include <optional>
#include <shared_mutex>

namespace gpubounds {

struct FailedAllocation {
  std::string Call, Error;
  uint64_t Bytes;
  Place Where;
};

class Allocations {
public:
  explicit Allocations(const Driver &Cuda) : Cuda(Cuda) {}

  /// Of \p Asked, the driver supplies the id and the device.
  void add(Allocation Asked, const Place &Where, uint64_t ContextId,
           std::shared_ptr<void> Guard = nullptr);
  /// The program has freed \p A, which the driver may still hold. False if it
  /// had already.
  bool markFreed(const Allocation &A, const char *By, const Place &Where);
  /// The driver no longer holds \p A.
  void remove(const Allocation &A);
  /// One that was not seen being made ends at \p A.
  void noteNeighbour(const Allocation &A);
  /// A context has ended, and all its memory with it.
  void removeAll(uint64_t ContextId, const char *By, const Place &Where);

  // Mappings.cpp: memory that the program has placed itself. A piece of it has
  // no bounds of its own, so only reports use these.

  void addMapping(uint64_t Start, uint64_t Bytes, const Place &Where);
  void removeMappings(uint64_t Start, uint64_t Bytes, const char *By,
                      const Place &Where);
  /// Until now the program might have mapped these addresses again.
  void endReservation(uint64_t Start, uint64_t Bytes);
  /// What lay at \p Address for a launch at \p Moment, which a graph may have
  /// captured earlier. It does not ask the driver, which after a fault knows
  /// nothing.
  Recollection recall(uint64_t Address, uint64_t Moment, uint64_t CapturedAt);
  uint64_t now() const { return Clock.now(); }

  /// The hooks show every allocation and every free.
  std::atomic<bool> SeesAll{false};

  uint64_t idAt(uint64_t Address) const { return Cuda.bufferId(Address); }
  /// What the driver holds at \p Address, which may be in the padding.
  std::optional<Allocation> holding(uint64_t Address);
  /// The same, if it is padded or in the quarantine. Else the driver is not
  /// asked.
  std::optional<Allocation> disguised(uint64_t Address);
  /// \p A with the reservations, or the registrations, that lie end to end with
  /// it. Nothing if it is neither.
  std::optional<Allocation> joined(Allocation A);
  size_t numHeld();
  /// The latest that was at \p Address, and that the driver has taken back.
  std::optional<Allocation> goneFrom(uint64_t Address);
  /// The latest, live or not, that was seen to start at \p Start.
  std::optional<Allocation> startingAt(uint64_t Start, bool IsFreed);
  /// The last that was seen to start at or before \p Address.
  std::optional<Allocation> preceding(uint64_t Address);
  /// The first that was seen to start after \p Address, and is not freed.
  std::optional<Allocation> following(uint64_t Address);

  /// What has become of the allocations that were seen.
  struct Edits {
    struct At {
      uint64_t Start;
      std::optional<Allocation> What; ///< If the driver holds one there now.
      uint64_t ContextId;
    };
    std::vector<At> Places;
    bool IsWhole;                 ///< They are all that the driver holds.
    std::vector<Allocation> Gone; ///< The last few.
    uint64_t Count;               ///< For the next question.
  };
  Edits editsSince(uint64_t Count, size_t NumGone);
  Life lifeOf(const Allocation &A);

  void noteFailure(FailedAllocation Failed);
  std::optional<FailedAllocation> lastFailure();

  /// The driver does not describe the memory of graphs or of the device heap,
  /// which may come to lie where an allocation once did.
  void expectUndescribedMemory();
  bool mayBeUndescribed() const { return HasUndescribed; }

  /// Rises when a pointer may have become bad.
  uint64_t numLosses() const { return Losses.load(std::memory_order_acquire); }
  /// Rises then too, and with each allocation.
  uint64_t numChanges() const {
    return numLosses() + Additions.load(std::memory_order_acquire);
  }
  /// Rises with the losses, and with each change of the regions.
  uint64_t numBoundsChanges() const { return numLosses() + Pools.numChanges(); }
  void noteLoss() { ++Losses; }

  Regions &regions() { return Pools; }

private:
  struct Record {
    Allocation What;
    Life Story;
    std::shared_ptr<void> Guard;
  };
  std::optional<Allocation> askDriver(uint64_t Address) const;
  std::optional<Allocation> pieceAt(uint64_t Address);
  void bury(Record R) { bury(std::move(R), Gone); }
  static void bury(Record R, std::deque<Record> &Into);
  void noteEdit(uint64_t Start);

  const Driver &Cuda;
  MemoryClock Clock;
  Regions Pools{Cuda, Clock};
  std::shared_mutex Lock;
  std::map<uint64_t, Record> Held;
  std::deque<Record> Gone; ///< Newest first.
  std::map<uint64_t, Record> Mapped;
  std::deque<Record> Unmapped; ///< Newest first.
  /// The latest keys at which Held has changed.
  std::deque<uint64_t> Edited;
  uint64_t NumEdits = 0;
  std::optional<FailedAllocation> LastFailure;
  std::atomic<uint64_t> Losses{1}, Additions{0};
  std::atomic<bool> HasUndescribed{false};
};

} // namespace gpubounds
