// Keeps freed memory from being allocated again for a while, which would hide
// the pointers that still lead to it.
#pragma once

#include "Runtime/Launch/Contexts.h"

namespace gpubounds {

class Quarantine {
public:
  Quarantine(const Driver &Cuda, const RuntimeOptions &Options,
             Allocations &Memory)
      : Cuda(Cuda), Options(Options), Memory(Memory) {}

  /// Does what \p Call would, but keeps \p A. Gives the call's status, or
  /// nothing if \p A is really to be freed. \p In must be current, here and
  /// below.
  std::optional<int> take(Context &In, const Allocation &A,
                          const FreeCall &Call, const Place &Where);

  /// Frees what it keeps, and says whether there was any. Unless \p MayWait, it
  /// leaves what cannot be freed without waiting for the GPU.
  bool drain(Context &In, bool MayWait);
  /// For good, once memory has run short.
  void close() { IsClosed = true; }

private:
  struct Kept {
    Allocation What;
    /// For a pool's memory, when its stream has reached the free.
    CUevent Reached = nullptr;
  };
  struct Queue {
    std::deque<Kept> Oldest;
    uint64_t Bytes = 0;
  };

  uint64_t limit() const { return uint64_t(Options.QuarantineMb) << 20; }
  /// Freeing ordinary memory waits for the GPU, which a free in a stream must
  /// not. So pools have a queue of their own.
  Queue &queueOf(const Context &In, bool IsPool) {
    return Queues[{In.Id, IsPool}];
  }
  void push(const Context &In, const Kept &K);
  /// The oldest, if the queue has no room for \p Bytes more.
  std::optional<Kept> evict(const Context &In, bool IsPool, uint64_t Bytes);
  void release(Context &In, const Kept &K);
  std::optional<int> waitAsFreeDoes(Context &In, const Allocation &A,
                                    const FreeCall &Call);

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Allocations &Memory;
  std::mutex Lock;
  std::map<std::pair<uint64_t, bool>, Queue> Queues;
  std::atomic<bool> IsClosed{false};
};

} // namespace gpubounds
