// Whose memory a pointer points into. The driver is the authority, as code
// without the plugin allocates and frees too. The table here adds the size that
// was asked for and the place.
#pragma once

#include "Contract/Abi.h"
#include "Runtime/Driver.h"

#include <array>
#include <map>
#include <optional>
#include <shared_mutex>

namespace gpubounds {

struct Allocation {
  uint64_t Start = 0, Bytes = 0;
  uint64_t Id = 0; ///< The driver's, which is never used again.
  int Device = 0;
  bool IsOnHost = false;
  abi::CallChain Where{}; ///< Empty if it was not seen being made.

  uint64_t end() const { return Start + Bytes; }
};

/// What a kernel may touch through one pointer: Low up to High.
struct Buffer {
  uint64_t Pointer = 0, Low = 0, High = 0;
  Allocation Owner;

  /// True if nothing is known about the pointer, and so anything is allowed.
  bool isUnbounded() const { return Pointer && !Owner.Id; }
};

/// How much to allocate so that a pointer to the end is not also the start of
/// the next allocation. Nothing is added where that would waste real memory.
uint64_t paddedSize(uint64_t Bytes);

class Allocations {
public:
  /// One thread's recent answers, which spare it the lock.
  using Cache = std::array<Allocation, 64>;

  explicit Allocations(const Driver &Cuda) : Cuda(Cuda) {}

  void add(uint64_t Start, uint64_t Bytes, const abi::CallChain &Where);
  void remove(uint64_t Start);

  Buffer find(uint64_t Pointer, Cache &Recent);
  /// Lets a pointer on the border of two allocations reach either.
  void widenOnBorder(Buffer &B, Cache &Recent);

private:
  std::optional<Allocation> askDriver(uint64_t Address) const;
  /// The allocation that holds \p Address, in its padding or not.
  std::optional<Allocation> holding(uint64_t Address, Cache &Recent);
  std::optional<Allocation> nearest(uint64_t Pointer, Cache &Recent);

  const Driver &Cuda;
  std::shared_mutex Lock;
  std::map<uint64_t, Allocation> Seen;
};

} // namespace gpubounds
