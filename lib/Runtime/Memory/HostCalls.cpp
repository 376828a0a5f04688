#include "Runtime/Memory/HostCalls.h"
#include "Runtime/Report/Faults.h"

namespace gpubounds {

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
  // A library takes whole pages for a pool, and may have measured what is free.
  if (Call.isHooked() && After == Border::Padded && Call.Bytes % Page == 0 &&
      !Call.Pitch)
    After = Call.Kind == MemoryKind::Device ? Border::Guarded : Border::None;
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
               In ? In->OwnerId : 0,
               After == Border::Guarded ? guardAt(A.end(), Cuda) : nullptr);
  }
  return Status;
}

void HostCalls::allocated(const CudaCall &Call, const void *Start,
                          uint64_t Bytes) {
  Allocation A;
  A.Start = uintptr_t(Start), A.Bytes = Bytes;
  if (Context *In = Known.current(); In && Bytes)
    Memory.add(A, Sites.here(*Call.Where, 2), In->OwnerId);
}

bool HostCalls::isNew(const CudaCall &Call) {
  Place Where = Sites.here(*Call.Where);
  return Reports.isNew(
      Call.Name + std::to_string(Where.StackNumber) +
      joinLines(Sites.describe({Where.Chain, 0, Where.ScriptLine})));
}

void HostCalls::report(const Report &R) {
  // A kernel that is still running may have made the first mistake.
  if (Reports.haltsAtAnyReport())
    Faults.drain();
  Reports.add(R);
  Reports.haltIfAsked();
}

void HostCalls::reportFree(const FreeCall &Call) {
  uint64_t Pointer = Call.Pointer;
  std::optional<Allocation> A = Memory.holding(Pointer);
  if (!A) {
    A = Memory.goneFrom(Pointer);
    // Many programs free after a reset, where that does no harm.
    if (A ? Memory.lifeOf(*A).WasReset : HasReset.load())
      return;
    if (Memory.mayBeUndescribed() && !A && !isHostMemory(Pointer))
      return;
  }
  if (isNew(Call))
    report(Words.badFree(Call, A));
}

/// In the quarantine, memory does not fault when a closed kernel uses it. Whole
/// pages surely would, and the rest would unless its page stays in use.
bool HostCalls::isWorthKeeping(const FreeCall &Call, const Allocation &A) {
  auto SharesPage = [&](std::optional<Allocation> Other) {
    return Other && !Other->IsFreed && Other->Start / Page == A.Start / Page;
  };
  return !Call.isHooked() ||
         (A.Bytes <= Page / 2 &&
          (Code.hasAny() || SharesPage(Memory.preceding(A.Start - 1)) ||
           SharesPage(Memory.following(A.Start))));
}

int HostCalls::free(const FreeCall &Call) {
  uint64_t Pointer = Call.Pointer;
  if (!Pointer || (Call.Kind == MemoryKind::Pool && Call.Stream &&
                   Cuda.isCapturing(static_cast<CUstream>(Call.Stream))))
    return Call(Pointer);
  Memory.regions().beforeFree();
  std::optional<Allocation> A = Memory.holding(Pointer);
  Place Where = Sites.here(*Call.Where);
  Context *In = Known.current();
  uint64_t Period = Launches.endPeriod();
  std::optional<int> Status;
  if (A && A->IsFreed)
    Status = CUDA_ERROR_INVALID_VALUE;
  else if (A && A->Start == Pointer && In && isWorthKeeping(Call, *A))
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
      S.Bytes ? Memory.disguised(uintptr_t(S.Base)) : std::nullopt;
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

bool HostCalls::refuses(const CudaCall &Call, const Span &S) {
  std::optional<Allocation> A = overrunBy(S);
  if (A && isNew(Call))
    report(Words.badTransfer(Call, S, A));
  return A.has_value();
}

int HostCalls::transfer(const CudaCall &Call, const Spans &Touched) {
  for (const Span &S : Touched)
    if (refuses(Call, S))
      return CUDA_ERROR_INVALID_VALUE;
  int Status = Call();
  for (const Span &S : Touched)
    if (Status != CUDA_ERROR_INVALID_VALUE || explainFailure(Call, S))
      break;
  return Status;
}

bool HostCalls::refusesNode(const CudaCall &Call, const Spans &Touched,
                            const NodeOrigin &Node) {
  for (const Span &S : Touched) {
    uint64_t Base = uintptr_t(S.Base);
    std::optional<Allocation> A = overrunBy(S);
    if (!A && S.Bytes && !Memory.mayBeUndescribed() && !Memory.idAt(Base) &&
        !isHostMemory(Base))
      A = Memory.goneFrom(Base);
    if (!A)
      continue;
    Report R = Words.badTransfer(Call, S, A);
    addNode(R, Node, Sites);
    if (Reports.isSuppressed([&] { return R; }))
      continue;
    if (isNew(Call))
      report(R);
    return true;
  }
  return false;
}

/// Also true if it cannot be told.
bool HostCalls::fitsAt(uint64_t Start, uint64_t Bytes, LiveMemory &Live,
                       Buffer &Found) {
  findOwner(Start, nullptr, Live, Found);
  if (Found.State != PointerState::Live)
    return Found.State == PointerState::Unknown ||
           Found.State == PointerState::OnOtherDevice;
  if (std::optional<Allocation> Whole =
          Found.Owner.IsSeen ? std::nullopt : Memory.joined(Found.Owner))
    Found.Low = Whole->Start, Found.High = Whole->end();
  return Found.Low <= Start && Wide(Start) + Bytes <= Found.High;
}

std::optional<Buffer> HostCalls::misfit(const LibraryOperand &O) {
  constexpr uint64_t MostApart = 1 << 12;
  uint64_t Base = uintptr_t(O.Base);
  Wide Last = Base + Wide(O.Count - 1) * O.Stride,
       Low = std::min<Wide>(Base, Last),
       High = std::max<Wide>(Base, Last) + O.Bytes;
  if (!O.Bytes || !O.Count || Memory.regions().covers(Base, Low, High))
    return std::nullopt;
  Context *In = Known.current();
  if (!In)
    return std::nullopt;
  LiveMemory Live(Cuda, Memory, In->Device);
  Buffer Own, Other;
  if (!fitsAt(Base, O.Bytes, Live, Own))
    return Own;
  if (Own.State != PointerState::Live || (Own.Low <= Low && High <= Own.High))
    return std::nullopt;
  // Programs make a batch of separate buffers, by their distance.
  bool IsApart = !O.IsDense && O.Count <= MostApart;
  for (uint64_t I = 1; IsApart && I < O.Count; ++I)
    IsApart = fitsAt(Base + I * O.Stride, O.Bytes, Live, Other) &&
              Other.State == PointerState::Live &&
              Other.Owner.Start != Own.Owner.Start;
  return IsApart ? std::nullopt : std::optional(Own);
}

bool HostCalls::refuses(const CudaCall &Call, const LibraryOperand &O,
                        const Buffer &Reach, const NamedPointers &All) {
  if (Reports.isSuppressed([&] { return Words.badOperand(Call, O, Reach); }))
    return false;
  Context *In = Known.current();
  if (!In || !isNew(Call))
    return true;
  Report R = Words.badOperand(Call, O, Reach);
  // Their sizes show if two were swapped.
  LiveMemory Live(Cuda, Memory, In->Device);
  for (auto [Name, Base] : All) {
    Buffer Own;
    Report Other;
    if (Name && Base != O.Base)
      findOwner(uintptr_t(Base), nullptr, Live, Own);
    if (Own.Owner.Id)
      addAllocation(Other, Name, Own.Pointer, Own.Owner, Memory, Sites);
    R.Lines.insert(R.Lines.end(), Other.Lines.begin(), Other.Lines.end());
  }
  report(R);
  return true;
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
  std::optional<Allocation> A = Memory.disguised(Address);
  return A && A->IsPadded ? A->Bytes : Bytes;
}

bool HostCalls::isKept(uint64_t Address) {
  std::optional<Allocation> A = Memory.disguised(Address);
  return A && A->IsFreed;
}

void HostCalls::beforeMemoryQuery() {
  if (Context *In = Known.current())
    Freed.drain(*In, /*MayWait=*/false);
}

void HostCalls::beforeReset(Context &In) { Freed.drain(In, /*MayWait=*/true); }

void HostCalls::afterReset(const Context &In, const CudaCall &Call) {
  HasReset = true;
  Memory.removeAll(In.Id, Call.Name, Sites.here(*Call.Where));
}

} // namespace gpubounds
