// What a kernel may touch through the pointers that it is given. All the rules
// are here. They know memory only through a MemoryMap, and change nothing in
// it.
#pragma once

#include "Format/Descriptor.h"
#include "Runtime/Memory/Allocation.h"

namespace gpubounds {

enum class PointerState : uint8_t {
  Unknown, ///< Anything is allowed.
  Live,
  Null,
  Freed,
  OnHost,
  OnOtherDevice,
};

/// The rule that last set a pointer's bounds.
enum class BoundsRule : uint8_t {
  Own,      ///< The allocation or the region that it lies in, if any.
  Unknown,  ///< Nothing is known of its memory.
  Base,     ///< The allocation from whose start the host stepped to it.
  Part,     ///< What the host has declared, or a tensor's view.
  Nearest,  ///< It lies in a gap, or at an end.
  Captured, ///< The regions that it lay in when a graph was captured.
  // These give leeway.
  WayBack,  ///< It lies in bad memory, so the next allocation.
  Border,   ///< It is also the end of the buffer before.
  Adjacent, ///< Reservations or registrations that lie end to end.
  Stencil,  ///< It mirrors another argument about a third.
  Ahead,    ///< The buffer that starts at the kernel's first access.
  Slack,    ///< A buffer that starts or ends within a few elements.
};

constexpr size_t NumBoundsRules = size_t(BoundsRule::Slack) + 1;

const char *name(BoundsRule Rule);
/// Whether it lets a pointer reach a buffer that may not be its own.
constexpr bool givesLeeway(BoundsRule Rule) {
  return Rule >= BoundsRule::WayBack;
}

/// A kernel may touch Low up to High.
struct Buffer {
  uint64_t Pointer = 0, Low = 0, High = 0;
  Allocation Owner;
  /// The driver's id for the byte before the pointer, if that was asked.
  uint64_t IdBefore = 0;
  PointerState State = PointerState::Unknown;
  /// No other allocation can end where this pointer is.
  bool IsClearOfBorders = false;
  /// The host has shown whose it is, so it needs no leeway.
  bool IsSettled = false;
  BoundsRule By = BoundsRule::Own;
  /// The start of a region that ends at the pointer, or 0.
  uint64_t RegionBefore = 0;

  /// Whether this holds until the owner is freed. Other answers rest on
  /// neighbours, or on access that may be granted unseen.
  bool restsOnOwnerAlone(int Device) const {
    return State == PointerState::Live && Owner.Device == Device &&
           (Owner.holds(Pointer) || (Owner.IsPadded && Pointer == Owner.end()));
  }
};

/// The regions of one block that bear on a pointer.
struct RegionsAround {
  /// The innermost that holds it, which may be freed.
  std::optional<Allocation> Holder;
  /// The outermost live one that ends at it.
  std::optional<Allocation> Ending;
  /// Its pool has parts that it does not declare.
  bool IsEndingPartial = false;
  /// If there is neither, the nearest live ones of a pool that declares all.
  std::optional<Allocation> Before, After;
};

/// A pointer may reach from Low to the end of Owner, unless that is freed.
struct RegionReach {
  Allocation Owner;
  uint64_t Low = 0;
  /// The start of a region that ends at the pointer, or 0.
  uint64_t Before = 0;
};

/// The process's memory, as one device sees it.
class MemoryMap {
public:
  /// What the driver holds at \p Address, which may be in the padding.
  virtual std::optional<Allocation> holding(uint64_t Address) = 0;
  /// Its id, or 0. This is the cheaper question.
  virtual uint64_t idAt(uint64_t Address) = 0;
  virtual PointerState stateOf(const Allocation &A) = 0;
  /// The last that was seen to start at or before \p Address.
  virtual std::optional<Allocation> preceding(uint64_t Address) = 0;
  /// The first that was seen to start after \p Address, and is not freed.
  virtual std::optional<Allocation> following(uint64_t Address) = 0;
  /// What was freed at \p Address, if nothing else can be there by now.
  virtual std::optional<Allocation> goneFrom(uint64_t Address) = 0;
  /// \p A with the reservations, or the registrations, that lie end to end with
  /// it. Nothing if it is neither.
  virtual std::optional<Allocation> joined(const Allocation &A) = 0;
  virtual bool isOnHost(uint64_t Address) = 0;
  virtual bool reachesPageableMemory() = 0;
  virtual bool hasFailedAllocation() = 0;

  virtual bool hasRegions() = 0;
  virtual RegionsAround regionsAt(uint64_t Pointer,
                                  const Allocation &Block) = 0;
  /// Whether the launch is a graph's, which goes on using what its pool has
  /// taken back.
  virtual bool isInGraph() = 0;
  /// What addCapture has made for \p Pointer.
  virtual std::optional<RegionReach> captured(uint64_t Pointer,
                                              const Allocation &Block) = 0;

  /// \p Pointer's bounds by the allocations alone. A map may remember them.
  virtual void locate(uint64_t Pointer, Buffer &Found);

protected:
  ~MemoryMap() = default;
};

/// What the rules ask about the kernel. Objects are as in its descriptor.
class PointerUses {
public:
  /// What must run with the bounds as they stand.
  virtual Variant variant() = 0;
  /// The largest element by which it indexes the pointer to \p Object.
  virtual uint32_t strideOf(uint32_t Object) = 0;
  /// The least and the greatest offset from that pointer on that it is certain
  /// to touch. The least is abi::Anywhere if there is none.
  virtual std::pair<uint64_t, uint64_t> touchedAhead(uint32_t Object) = 0;
  /// Whether its pointers are those of arrays, and so never an array's end.
  virtual bool takesArrays() = 0;
  /// Whether that pointer may be a mere number, which is added to an address.
  virtual bool mayBeOffset(uint32_t Object) = 0;
  /// How the host made that pointer, or null.
  virtual const abi::PointerOrigin *originOf(uint32_t Object) = 0;

protected:
  ~PointerUses() = default;
};

struct Resolution {
  Variant ByContract = Variant::Original;
  bool HasUnknownPointer = false;
  /// An allocation that nobody sees being made could change the bounds.
  bool RestsOnNeighbours = false;
  /// By rising object, the other buffer that its pointer may belong to.
  std::vector<std::pair<uint32_t, Buffer>> Alternatives;
};

/// Gives bounds to those of \p Buffers that \p Passed lists, which have their
/// pointers. They get leeway only if the strictest would need checks.
void resolveBounds(std::vector<Buffer> &Buffers,
                   const std::vector<uint32_t> &Passed, MemoryMap &Memory,
                   PointerUses &Kernel, Resolution &Result);

/// \p Pointer's strictest bounds. \p Origin may be null.
void findOwner(uint64_t Pointer, const abi::PointerOrigin *Origin,
               MemoryMap &Memory, Buffer &Found);

/// The start of the live buffer that ends at \p B's pointer, which may then
/// reach that one too. 0 if there is none.
uint64_t borderOf(Buffer &B, MemoryMap &Memory);

/// Makes \p Kept cover what a pointer into \p Block can reach by \p Now too.
void addCapture(RegionReach &Kept, uint64_t Pointer, const Allocation &Block,
                const RegionsAround &Now);

/// Whether \p Before is padded up to the granule at \p Start.
bool shields(const Allocation &Before, uint64_t Start);

} // namespace gpubounds
