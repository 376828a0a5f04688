#include "c10.h"

#include <algorithm>
#include <new>

namespace c10 {

int NumReported;

[[gnu::weak]] void reportMemoryUsageToProfiler(void *, int64_t, size_t, size_t,
                                               Device) {
  ++NumReported;
}

namespace {

/// It gives out the first free slot.
struct Pool : Allocator {
  static constexpr int64_t SlotBytes = 512;
  char *Start = nullptr;
  bool IsTaken[8] = {};

  void use(char *Block) override { Start = Block; }
  DataPtr allocate(size_t Bytes) override {
    if (Bytes > SlotBytes)
      throw std::bad_alloc();
    bool *Slot = std::find(IsTaken, IsTaken + 8, false);
    auto *Own = reinterpret_cast<int *>(Start + (Slot - IsTaken) * SlotBytes);
    *Slot = true;
    reportMemoryUsageToProfiler(Own, SlotBytes, 0, 0, {1, 0});
    return {Own, [Slot](int *Gone) {
              *Slot = false;
              reportMemoryUsageToProfiler(Gone, -SlotBytes, 0, 0, {1, 0});
            }};
  }
} Only;

} // namespace

std::atomic<Allocator *> cuda::CUDACachingAllocator::allocator{&Only};

} // namespace c10
