#include "Runtime/Memory/HostCalls.h"

namespace gpubounds {

constexpr const char *Reset = "cudaDeviceReset";

void HostCalls::notePool(void *Pool, bool IsUnbounded) {
  std::lock_guard Locked(PoolLock);
  if (IsUnbounded)
    UnboundedPools.insert(Pool);
  else
    UnboundedPools.erase(Pool);
}

/// The driver does not tell a pool's limit.
bool HostCalls::mayBeBounded(void *Pool) {
  CUdevice Device = 0;
  CUmemoryPool Chosen = static_cast<CUmemoryPool>(Pool), Default = nullptr;
  // With no context yet, the device's pool is still its default one.
  if (Cuda.cuCtxGetDevice(&Device) != CUDA_SUCCESS)
    return Pool;
  RelaxedCapture Relaxed(Cuda);
  if (!Chosen)
    Cuda.cuDeviceGetMemPool(&Chosen, Device);
  Cuda.cuDeviceGetDefaultMemPool(&Default, Device);
  if (Chosen == Default)
    return false;
  std::lock_guard Locked(PoolLock);
  return !UnboundedPools.count(Chosen);
}

int HostCalls::allocate(const AllocateCall &Call) {
  bool IsScarce = Call.Kind == MemoryKind::Pool && mayBeBounded(Call.Pool);
  // Pitched memory is padded by a row, whose size the driver will round up.
  uint64_t Unit =
      Call.Pitch ? (Call.Width + Granule - 1) / Granule * Granule : 1;
  uint64_t More = Call.Pitch ? 1 : Padding;
  Border After = IsScarce ? Border::None
                          : borderFor(Call.Bytes * Unit, More * Unit, Call.Kind,
                                      Memory.numHeld());
  uint64_t Size = Call.Bytes + (After == Border::Padded ? More : 0);
  int Status = Call(Size);
  Context *In = Known.current();
  auto RetryIf = [&](bool HasRoom) {
    if (HasRoom && Call.Library)
      Call.Library->ClearError();
    if (HasRoom)
      Status = Call(Size = Call.Bytes);
  };
  // Neither the padding, the quarantine nor the variants' stack may be why.
  if (Status == CUDA_ERROR_OUT_OF_MEMORY && Call.Kind == MemoryKind::Pinned) {
    RetryIf(Size != Call.Bytes);
  } else if (Status == CUDA_ERROR_OUT_OF_MEMORY && In) {
    Freed.close();
    RetryIf(Freed.drain(*In, /*MayWait=*/false) || Size != Call.Bytes);
    if (Status == CUDA_ERROR_OUT_OF_MEMORY && !IsScarce &&
        In->Stack.release()) {
      // Graphs and repeated launches are then planned again.
      Memory.noteLoss();
      RetryIf(true);
      if (Status != CUDA_SUCCESS)
        In->Stack.reserve({});
    }
  }
  uint64_t Bytes = Call.Pitch && Status == CUDA_SUCCESS
                       ? *Call.Pitch * Call.Bytes
                       : Call.Bytes;
  if (Status != CUDA_SUCCESS) {
    if (!Call.Pitch)
      Memory.noteFailure({Call.Name, Cuda.errorName(CUresult(Status)), Bytes,
                          Sites.here(*Call.Where)});
  } else if (Bytes) {
    Allocation A;
    A.Start = uintptr_t(*Call.Pointer), A.Bytes = Bytes,
    A.IsPadded = Size != Call.Bytes, A.IsScarce = IsScarce;
    A.Kind = Call.Pitch ? MemoryKind::Device : Call.Kind;
    // One line is often a helper's. But a pool is too fast to wait for a stack.
    Memory.add(A, Sites.here(*Call.Where, A.Kind == MemoryKind::Pool ? 1 : 2),
               In ? In->Id : 0,
               After == Border::Guarded ? guardAt(A.end(), Cuda) : nullptr);
  }
  return Status;
}

bool HostCalls::isNew(const CudaCall &Call) {
  return Reports.isNew(Call.Name + joinLines(Sites.describe({*Call.Where})));
}

void HostCalls::report(const Report &R) {
  Reports.add(R);
  Reports.haltIfAsked();
}

void HostCalls::reportFree(const FreeCall &Call) {
  uint64_t Pointer = Call.Pointer;
  std::optional<Allocation> A = Memory.holding(Pointer);
  if (!A) {
    A = Memory.goneFrom(Pointer);
    // Many programs free after a reset, where that does no harm.
    if (A ? Memory.lifeOf(*A).FreedBy == Reset : HasReset.load())
      return;
    if (Memory.mayBeUndescribed() && !A && !isHostMemory(Pointer))
      return;
  }
  if (isNew(Call))
    report(Words.badFree(Call, A));
}

int HostCalls::free(const FreeCall &Call) {
  uint64_t Pointer = Call.Pointer;
  if (!Pointer || (Call.Kind == MemoryKind::Pool && Call.Stream &&
                   Cuda.isCapturing(static_cast<CUstream>(Call.Stream))))
    return Call(Pointer);
  std::optional<Allocation> A = Memory.holding(Pointer);
  Place Where = Sites.here(*Call.Where);
  Context *In = Known.current();
  uint64_t Period = Launches.endPeriod();
  std::optional<int> Status;
  if (A && A->IsFreed)
    Status = CUDA_ERROR_INVALID_VALUE;
  else if (A && A->Start == Pointer && In)
    Status = Freed.take(*In, *A, Call, Where);
  if (Status == CUDA_SUCCESS && Call.Kind == MemoryKind::Device)
    Launches.synchronised(In->Handle, WholeDevice, Period);
  if (!Status) {
    Status = Call(Pointer);
    if (A && Status == CUDA_SUCCESS) {
      Memory.markFreed(*A, Call.Name, Where);
      Memory.remove(*A);
    }
  }
  if (Status == CUDA_ERROR_INVALID_VALUE)
    reportFree(Call);
  return *Status;
}

static bool fits(const Span &S, const Allocation &A) {
  return Wide(uintptr_t(S.Base) - A.Start) + S.Offset + S.Bytes <= A.Bytes;
}

/// CUDA would let these pass, as the memory is padding or in the quarantine.
std::optional<Allocation> HostCalls::overrunBy(const Span &S) {
  std::optional<Allocation> A =
      S.Bytes ? Memory.holding(uintptr_t(S.Base)) : std::nullopt;
  return A && (A->IsFreed || (A->IsPadded && !fits(S, *A))) ? A : std::nullopt;
}

bool HostCalls::explainFailure(const CudaCall &Call, const Span &S) {
  uint64_t Base = uintptr_t(S.Base);
  if (!S.Bytes)
    return false;
  std::optional<Allocation> A = Memory.holding(Base);
  if (A && fits(S, *A))
    return false;
  if (!A) {
    bool IsOnHost = isHostMemory(Base);
    if (Base >= abi::NullPage &&
        (IsOnHost ? !S.IsOnDevice : Memory.mayBeUndescribed()))
      return false;
    A = Memory.goneFrom(Base);
    if (!A && !IsOnHost)
      A = Memory.preceding(Base);
  }
  if (isNew(Call))
    report(Words.badTransfer(Call, S, A));
  return true;
}

int HostCalls::transfer(const CudaCall &Call,
                        std::initializer_list<Span> Spans) {
  for (const Span &S : Spans)
    if (std::optional<Allocation> A = overrunBy(S)) {
      if (isNew(Call))
        report(Words.badTransfer(Call, S, A));
      return CUDA_ERROR_INVALID_VALUE;
    }
  int Status = Call();
  for (const Span &S : Spans)
    if (Status != CUDA_ERROR_INVALID_VALUE || explainFailure(Call, S))
      break;
  return Status;
}

void HostCalls::checkPart(const CudaCall &Call,
                          const abi::PointerOrigin &Origin, uint64_t Bytes) {
  Context *In = Known.current();
  if (!In || !Bytes)
    return;
  Buffer B;
  LiveMemory Live(Cuda, Memory, In->Device);
  findOwner(uintptr_t(Origin.Pointer), &Origin, Live, B);
  // The driver may know only a piece of memory that was not seen being made.
  if (B.State == PointerState::Live && B.Owner.IsSeen &&
      (B.Pointer < B.Low || Wide(B.Pointer) + Bytes > B.High) && isNew(Call))
    report(Words.badPart(Call, B, Bytes));
}

uint64_t HostCalls::unpadded(uint64_t Address, uint64_t Bytes) {
  std::optional<Allocation> A = Memory.holding(Address);
  return A && A->IsPadded ? A->Bytes : Bytes;
}

bool HostCalls::isKept(uint64_t Address) {
  std::optional<Allocation> A = Memory.holding(Address);
  return A && A->IsFreed;
}

void HostCalls::beforeMemoryQuery() {
  if (Context *In = Known.current())
    Freed.drain(*In, /*MayWait=*/false);
}

void HostCalls::beforeReset(Context &In, const abi::CallChain &Where) {
  HasReset = true;
  Freed.drain(In, /*MayWait=*/true);
  Memory.removeAll(In.Id, Reset, Sites.here(Where));
}

} // namespace gpubounds
