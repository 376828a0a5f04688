#include "Runtime/Memory/Quarantine.h"

#include <algorithm>

namespace gpubounds {

constexpr size_t MostKept = 256;

/// A small allocation can keep a whole page from being reused, but only a
/// scattered few do.
static uint64_t costOf(const Allocation &A) {
  return std::max(A.Bytes, Granule);
}

void Quarantine::push(const Context &In, const Kept &K) {
  std::lock_guard Locked(Lock);
  Queue &Q = queueOf(In, K.Reached);
  Q.Oldest.push_back(K);
  Q.Bytes += costOf(K.What);
}

std::optional<Quarantine::Kept> Quarantine::evict(const Context &In,
                                                  bool IsPool, uint64_t Bytes) {
  std::lock_guard Locked(Lock);
  Queue &Q = queueOf(In, IsPool);
  if (Q.Oldest.empty() ||
      (Q.Oldest.size() < MostKept && Q.Bytes + Bytes <= limit()))
    return std::nullopt;
  Kept K = Q.Oldest.front();
  Q.Oldest.pop_front();
  Q.Bytes -= costOf(K.What);
  return K;
}

void Quarantine::release(Context &In, const Kept &K) {
  RelaxedCapture Relaxed(Cuda);
  // Code without the plugin may have freed it again.
  if (Memory.idAt(K.What.Start) == K.What.Id) {
    if (!K.Reached)
      Cuda.cuMemFree(K.What.Start);
    else if (Cuda.cuStreamWaitEvent(In.ownStream(), K.Reached, 0) ==
             CUDA_SUCCESS)
      Cuda.cuMemFreeAsync(K.What.Start, In.ownStream());
  }
  if (K.Reached)
    Cuda.cuEventDestroy(K.Reached);
  Memory.remove(K.What);
}

/// It has the call free something else. So the program gets the very waiting,
/// and the very errors, that it would have.
std::optional<int> Quarantine::waitAsFreeDoes(Context &In, const Allocation &A,
                                              const FreeCall &Call) {
  std::optional<Kept> Other = evict(In, false, costOf(A));
  if (Other && Memory.idAt(Other->What.Start) != Other->What.Id) {
    release(In, *Other);
    Other.reset();
  }
  if (!Other) {
    RelaxedCapture Relaxed(Cuda);
    CUdeviceptr Fresh = 0;
    if (Cuda.cuMemAlloc(&Fresh, 1) != CUDA_SUCCESS)
      return std::nullopt;
    Other.emplace();
    Other->What.Start = Fresh, Other->What.Id = Memory.idAt(Fresh);
  }
  int Status = Call(Other->What.Start);
  if (Status == CUDA_SUCCESS)
    Memory.remove(Other->What);
  else
    push(In, *Other);
  return Status;
}

std::optional<int> Quarantine::take(Context &In, const Allocation &A,
                                    const FreeCall &Call, const Place &Where) {
  bool IsPool = A.Kind == MemoryKind::Pool;
  if (IsClosed || !A.IsSeen || A.IsScarce || costOf(A) > limit() ||
      A.Kind == MemoryKind::Pinned ||
      Call.Kind != (IsPool ? MemoryKind::Pool : MemoryKind::Device) ||
      A.Device != In.Device.Ordinal || Memory.lifeOf(A).ContextId != In.Id)
    return std::nullopt;
  Kept K{A};
  if (IsPool) {
    if (!In.ownStream() ||
        Cuda.cuEventCreate(&K.Reached, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
      return std::nullopt;
    if (Cuda.cuEventRecord(K.Reached, static_cast<CUstream>(Call.Stream)) !=
        CUDA_SUCCESS) {
      Cuda.cuEventDestroy(K.Reached);
      return std::nullopt;
    }
  } else if (std::optional<int> Status = waitAsFreeDoes(In, A, Call);
             Status != CUDA_SUCCESS) {
    return Status;
  }
  while (std::optional<Kept> Old = evict(In, IsPool, costOf(A)))
    release(In, *Old);
  // Another thread may have freed it meanwhile.
  if (!Memory.markFreed(A, Call.Name, Where))
    return CUDA_ERROR_INVALID_VALUE;
  push(In, K);
  return CUDA_SUCCESS;
}

bool Quarantine::drain(Context &In, bool MayWait) {
  RelaxedCapture Relaxed(Cuda);
  bool HadAny = false, HadPool = false, AllReached = true;
  std::vector<Kept> Left;
  while (std::optional<Kept> K = evict(In, false, limit() + 1)) {
    // The GPU is done with it, and a free in a stream waits for nothing else.
    if (MayWait || Memory.idAt(K->What.Start) != K->What.Id) {
      release(In, *K);
    } else if (K->What.Kind != MemoryKind::Managed && In.copyStream() &&
               Cuda.cuMemFreeAsync(K->What.Start, In.copyStream()) ==
                   CUDA_SUCCESS) {
      Memory.remove(K->What);
    } else {
      Left.push_back(*K);
      continue;
    }
    HadAny = true;
  }
  for (const Kept &K : Left)
    push(In, K);
  if (HadAny)
    In.settle(In.copyStream());
  while (std::optional<Kept> K = evict(In, true, limit() + 1)) {
    AllReached &= Cuda.cuEventQuery(K->Reached) == CUDA_SUCCESS;
    release(In, *K);
    HadPool = true;
  }
  if (HadPool && MayWait)
    Cuda.cuStreamSynchronize(In.ownStream());
  else if (HadPool && AllReached)
    In.settle(In.ownStream());
  return HadAny || HadPool;
}

} // namespace gpubounds
