// What a kernel may touch through a pointer.
#pragma once

#include "Runtime/Memory/Allocations.h"

#include <array>
#include <vector>

namespace gpubounds {

/// The device of the current context.
struct Gpu {
  int Ordinal = 0, NumProcessors = 0;
  bool ReachesPageableMemory = true;
};

enum class PointerState : uint8_t {
  Unknown, ///< Anything is allowed.
  Live,
  Null,
  Freed,
  OnHost,
  OnOtherDevice,
};

/// A kernel may touch Low up to High.
struct Buffer {
  uint64_t Pointer = 0, Low = 0, High = 0;
  Allocation Owner;
  /// The driver's id for the byte before the pointer, if that was asked.
  uint64_t IdBefore = 0;
  PointerState State = PointerState::Unknown;
  /// No other allocation can end where this pointer is.
  bool IsClearOfBorders = false;
  /// The start of a region that ends at the pointer, or 0.
  uint64_t RegionBefore = 0;

  /// Whether this holds until the owner is freed. Other answers rest on
  /// neighbours, or on access that may be granted unseen.
  bool restsOnOwnerAlone(Gpu From) const {
    return State == PointerState::Live && Owner.Device == From.Ordinal &&
           (Owner.holds(Pointer) || (Owner.IsPadded && Pointer == Owner.end()));
  }
};

/// Whether the host can read at \p Address.
bool isHostMemory(uint64_t Address);

class Pointers {
public:
  /// One thread's recent answers, which spare it all but one call of the
  /// driver.
  struct Answer {
    Buffer Found;
    uint64_t NumLosses = 0;
    int Device = 0;
  };
  static constexpr unsigned CacheBits = 10;
  using Cache = std::array<Answer, 1 << CacheBits>;

  Pointers(const Driver &Cuda, Allocations &Memory)
      : Cuda(Cuda), Memory(Memory) {}

  Buffer find(uint64_t Pointer, Gpu From);
  void find(uint64_t Pointer, Gpu From, Cache &Recent, Buffer &Found);
  /// Narrows \p B from a pool's block to its region. \p InGraph is the kernel,
  /// if it is a graph's.
  void narrowToRegion(Buffer &B, const void *InGraph);
  void noteCapture(uint64_t Pointer, Gpu From, const void *Kernel);
  bool hasRegions() const { return Memory.regions().numChanges(); }
  /// Lets a pointer on the border of two allocations or regions reach either.
  void widenOnBorder(Buffer &B, Gpu From);
  /// Widens \p B over the reservations or registrations beside its own, which
  /// may all be one array. False if its memory is of another kind.
  bool joinAdjacent(Buffer &B, Gpu From);
  /// \p B, as a pointer to the other buffer that starts \p Offset bytes on.
  std::optional<Buffer> startingAt(const Buffer &B, uint64_t Offset, Gpu From);
  /// The neighbour of \p B's owner that lies within \p Slack of its pointer.
  std::optional<Buffer> alternativeTo(const Buffer &B, uint64_t ElementBytes,
                                      uint64_t Slack, Gpu From);

  PointerState stateOf(const Allocation &A, Gpu From) const;
  /// Whether freed memory at \p Address, which the driver does not know, can be
  /// nothing else by now.
  bool isStillGone(uint64_t Address, Gpu From) const;

private:
  bool isReachable(uint64_t Address) const;
  std::optional<Allocation> live(uint64_t Address, Gpu From);
  std::optional<Allocation> nearest(uint64_t Pointer, Gpu From);
  void explain(Buffer &B, Gpu From);
  void allowWayBack(Buffer &B, Gpu From);

  const Driver &Cuda;
  Allocations &Memory;
};

/// Whether the program may have moved the pointer to where it is.
bool isDisplaced(const Buffer &B);

/// Programs pass p - 1 to count from 1, and so a pointer may belong to a buffer
/// that starts this many bytes after it. 0 if none can start so near.
uint64_t slackOf(const Buffer &B, uint64_t ElementBytes);

/// A stencil passes p - d, p and p + d, of which one may lie in a neighbour. It
/// may then also reach p's buffer. \p Passed indexes \p Buffers.
void widenStencils(std::vector<Buffer> &Buffers,
                   const std::vector<uint32_t> &Passed);

/// Whether \p Before is padded up to the granule at \p Start.
bool shields(const Allocation &Before, uint64_t Start);

} // namespace gpubounds
