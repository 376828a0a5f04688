// Tells gpubounds of the tensors in PyTorch's caching allocator. The file that
// calls this must be compiled with the plugin.
#pragma once

#include <gpubounds/gpubounds.h>

#include <c10/cuda/CUDACachingAllocator.h>
#include <c10/cuda/CUDAGraphsC10Utils.h>

#include <atomic>
#include <mutex>
#include <unordered_set>

namespace gpubounds {

/// Call it once, after PyTorch has started CUDA.
inline void watchTorchAllocator() {
  namespace pool = c10::cuda::CUDACachingAllocator;
  constexpr const char *Name = "PyTorch tensor";
  // The other back ends make an allocation for each tensor.
  if (pool::name() != "native")
    return;

  // Other threads may allocate and free while the older tensors are listed.
  struct Start {
    std::mutex Lock;
    std::atomic<bool> IsOver{false};
    std::unordered_set<size_t> Traced;
  };
  auto Early = std::make_shared<Start>();
  pool::attachAllocatorTraceTracker([Early](const pool::TraceEntry &Event) {
    bool IsNew = Event.action_ == pool::TraceEntry::ALLOC;
    if (!IsNew && Event.action_ != pool::TraceEntry::FREE_REQUESTED)
      return;
    if (!Early->IsOver) {
      std::lock_guard Guard(Early->Lock);
      Early->Traced.insert(Event.addr_);
    }
    void *Start = reinterpret_cast<void *>(Event.addr_);
    if (!IsNew)
      gpubounds_region_remove(Start);
    else if (c10::cuda::currentStreamCaptureStatusMayInitCtx() ==
             c10::cuda::CaptureStatus::None)
      gpubounds_region_add(Start, Event.size_, Name);
    else
      gpubounds_region_add_captured(Start, Event.size_, Name);
  });

  pool::SnapshotInfo Now = pool::snapshot();
  std::lock_guard Guard(Early->Lock);
  for (const auto &Segment : Now.segments) {
    size_t Address = Segment.address;
    // What earlier captures have put in a graph's pool is not known.
    if (Segment.owner_private_pool_id != c10::cuda::MempoolId_t()) {
      gpubounds_region_add_captured(reinterpret_cast<void *>(Address),
                                    Segment.total_size, "pool of a graph");
      gpubounds_region_remove(reinterpret_cast<void *>(Address));
    }
    for (const auto &Block : Segment.blocks) {
      if (Block.allocated && !Early->Traced.count(Address))
        gpubounds_region_add(reinterpret_cast<void *>(Address),
                             Block.requested_size, Name);
      Address += Block.size;
    }
  }
  Early->IsOver = true;
  Early->Traced.clear();
}

} // namespace gpubounds
