#include "Runtime/Report/Faults.h"

#include <algorithm>
#include <chrono>
#include <future>
#include <thread>

namespace gpubounds {
namespace {

uint32_t numRecords(const Context &C) {
  const abi::FaultLog *Log = C.Log.load(std::memory_order_acquire);
  return Log ? std::min(__atomic_load_n(&Log->Count, __ATOMIC_RELAXED),
                        abi::FaultLog::Capacity)
             : 0;
}

bool hasUnreported(const Context &C) {
  return numRecords(C) > C.NumReported.load(std::memory_order_relaxed);
}

/// A kernel that is running finishes its record within microseconds.
bool awaitComplete(const abi::FaultRecord &R) {
  for (int Tries = 100; Tries; --Tries) {
    if (__atomic_load_n(&R.IsComplete, __ATOMIC_ACQUIRE))
      return true;
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  }
  return false;
}

} // namespace

bool FaultCollector::hasNews() const {
  for (const Context *C = Known.first(); C; C = C->Next)
    if (hasUnreported(*C))
      return true;
  return false;
}

/// With a limit, since a kernel may never end: by design, or because it waits
/// for a write that was skipped.
bool FaultCollector::waitUntilIdle(const Context &C) const {
  // The legacy stream waits for all others but the non-blocking ones.
  return Cuda.await(nullptr, Options.WaitMs, C.Handle);
}

/// In a thread of its own. While the program waits in a copy for a kernel that
/// never ends, the driver may not answer at all.
FaultCollector::GpuState FaultCollector::waitApart(const Context &C) const {
  using Task = std::packaged_task<bool()>;
  auto *Wait = new Task([this, &C] {
    CurrentContext Current(Cuda, C);
    return Current.IsAlive && waitUntilIdle(C);
  });
  std::future<bool> IsIdle = Wait->get_future();
  auto Run = [](void *Given) -> void * {
    (*std::unique_ptr<Task>(static_cast<Task *>(Given)))();
    return nullptr;
  };
  if (!startQuietThread(Run, Wait))
    Run(Wait);
  using namespace std::chrono;
  if (IsIdle.wait_for(milliseconds(Options.WaitMs) + seconds(2)) ==
      std::future_status::timeout)
    return GpuState::Unreachable;
  return IsIdle.get() ? GpuState::Idle : GpuState::Busy;
}

std::optional<Fault> FaultCollector::resolve(Context &C,
                                             const abi::FaultRecord &Shared) {
  awaitComplete(Shared);
  Fault F{Shared};
  const abi::FaultRecord &R = F.Record;
  F.Launch = R.IsComplete ? Past.find(R.Launch) : std::nullopt;
  const Kernel *Launched = F.Launch ? F.Launch->Launched : nullptr;
  std::optional<Context::Counted> Site = C.ownerOf(R.Counter, Launched, Code),
                                  Object = R.Origin ? C.ownerOf(R.Origin,
                                                                Launched, Code)
                                                    : std::nullopt;
  if (!R.IsComplete || !Site || Site->Number >= Site->In->Sites.size() ||
      (R.Cause == abi::Failure::Part
           ? R.Operation - 1 >= Site->In->Sites[Site->Number].Parts.size()
           : R.Operation > Site->In->Operations.size()))
    return std::nullopt;
  F.In = Site->In, F.At = &F.In->Sites[Site->Number],
  F.Device = C.Device.Ordinal;
  if (Object && Object->Number < Object->In->Objects.size())
    F.ObjectsOwner = Object->In, F.ObjectNumber = Object->Number;
  return F;
}

/// Whether \p R's pointer is also the end of the buffer that its access lies
/// in. A table may not have heard of that one.
bool FaultCollector::isAcrossBorder(const abi::FaultRecord &R,
                                    const Allocation &Own) {
  uint64_t Address = R.Start + R.Offset;
  std::optional<Allocation> Before = Memory.holding(Address);
  return R.Start == Own.Start && !(R.Origin & abi::MayHaveStrayed) && Before &&
         !Before->IsSeen && Before->end() == Own.Start &&
         R.Bytes <= Own.end() - Address;
}

/// Whether the buffer that \p R was judged against had been freed unseen, or
/// had been given a neighbour so.
bool FaultCollector::isOutdated(Context &C, const abi::FaultRecord &R) {
  if (!(R.Origin & abi::IsProvisional))
    return false;
  std::optional<Allocation> A = Memory.startingAt(R.Start, false);
  // The pointer was on the border of two.
  if (A && R.ObjectBytes > A->Bytes)
    A = Memory.startingAt(A->end(), false);
  bool IsSame = A && (!R.ObjectBytes || A->end() == R.Start + R.ObjectBytes);
  bool IsThere = IsSame && (A->IsFreed || Memory.idAt(A->Start) == A->Id);
  if (IsSame ? IsThere && !isAcrossBorder(R, *A)
             : Memory.regions().numChanges() != 0)
    return false;
  // After a fault, the driver knows no allocation.
  CurrentContext Current(Cuda, C);
  if (!Current.IsAlive)
    return false;
  if (IsThere)
    Memory.noteNeighbour(*A);
  else if (IsSame)
    Memory.remove(*A);
  C.clearCounter(R.Counter);
  return true;
}

bool FaultCollector::isHarmless(Context &C, const Fault &F) {
  return isOutdated(C, F.Record) ||
         Reports.isSuppressed([&] { return describe(F, Memory, Sites); });
}

/// A wait for the GPU ends captures and holds up streams, so a record that
/// gives no report must cause none. A log that fills up needs one, to be
/// cleared.
void FaultCollector::passHarmless(Context &C) {
  while (hasUnreported(C) && C.NumReported < abi::FaultLog::Capacity / 2) {
    const abi::FaultRecord &R = C.Log.load()->Records[C.NumReported];
    if (!awaitComplete(R) ||
        (Reports.suppressions().empty() && !(R.Origin & abi::IsProvisional)))
      return;
    std::optional<Fault> F = resolve(C, R);
    if (!F || !isHarmless(C, *F))
      return;
    ++C.NumReported;
  }
}

/// One fault for each source line that is not reported yet.
std::vector<Fault> FaultCollector::read(Context &C, uint32_t End, bool IsIdle) {
  std::vector<Fault> Faults;
  for (uint32_t I = C.NumReported; I < End; ++I) {
    std::optional<Fault> F = resolve(C, C.Log.load()->Records[I]);
    if (!F) {
      if (Reports.isNew("lost"))
        Reports.add(
            {ReportKind::OutOfBounds, " access, whose record was lost"});
      continue;
    }
    F->Count = IsIdle ? C.readCounter(F->Record.Counter) & ~abi::IsRecorded : 0;
    if (isHarmless(C, *F))
      continue;
    if (IsIdle && Reports.repeats())
      C.clearCounter(F->Record.Counter);
    const Location &Line = F->At->Where;
    if (Reports.isNew(Location{Line.File, Line.Line}.str())) {
      Faults.push_back(std::move(*F));
      continue;
    }
    for (Fault &First : Faults)
      if (First.At->Where.File == Line.File &&
          First.At->Where.Line == Line.Line)
        First.Count += F->Count;
  }
  return Faults;
}

void FaultCollector::collect() {
  std::lock_guard Locked(Lock);
  for (Context *C = Known.first(); C; C = C->Next) {
    passHarmless(*C);
    if (!hasUnreported(*C))
      continue;
    GpuState State = waitApart(*C);
    std::optional<CurrentContext> Current;
    if (State != GpuState::Unreachable)
      Current.emplace(Cuda, *C);
    bool IsIdle = State == GpuState::Idle;
    uint32_t Seen = numRecords(*C);
    for (const Fault &F : read(*C, Seen, IsIdle)) {
      if (Reports.haltsAtAnyReport())
        Sites.tensors().leaveInterpreter();
      Reports.add(describe(F, Memory, Sites));
    }
    // Until now other threads see news, and so wait here instead of going on.
    if (!Reports.willHalt())
      C->NumReported = Seen;
    if (IsIdle && !Reports.willHalt() && Seen > abi::FaultLog::Capacity / 2)
      C->clearLog(Seen);
  }
  Reports.haltIfAsked();
}

void FaultCollector::foresee(const Context &In, const LaunchFacts &Launch,
                             const std::vector<CertainFault> &Certain) {
  const Kernel &K = *Launch.Launched;
  for (const auto &[Number, Thread, Offset] : Certain) {
    const Site &S = K.Sites[Number];
    const Object &O = K.Objects[S.Model->Object];
    Fault F{{},
            &K,
            &S,
            &K,
            S.Model->Object,
            In.Device.Ordinal,
            0,
            Launch,
            /*HasHappened=*/false};
    abi::FaultRecord &R = F.Record;
    for (uint32_t Axis = 0; Axis < 3; ++Axis) {
      R.Thread[Axis] = Thread.at({InputKind::ThreadIdx, Axis});
      R.Block[Axis] = Thread.at({InputKind::BlockIdx, Axis});
    }
    R.Offset = Offset, R.Bytes = S.Model->Bytes;
    R.ObjectBytes = O.Kind == ObjectKind::DynamicShared
                        ? Launch.Config.SharedBytes
                        : O.Bytes;
    if (O.Kind == ObjectKind::Buffer) {
      const Buffer &B = Launch.Buffers[F.ObjectNumber];
      R.Start = B.Low, R.Offset += B.Pointer - B.Low,
      R.ObjectBytes = B.High - B.Low;
    }
    auto Describe = [&] { return describe(F, Memory, Sites); };
    if (!Reports.isSuppressed(Describe) &&
        Reports.isNew(Location{S.Where.File, S.Where.Line}.str()))
      Reports.add(Describe());
  }
  Reports.haltIfAsked();
}

void FaultCollector::await(const Context &C) const {
  if (C.Log.load() && !hasUnreported(C))
    if (CurrentContext Current(Cuda, C); Current.IsAlive)
      waitUntilIdle(C);
}

void FaultCollector::drain() {
  for (Context *C = Known.first(); C; C = C->Next)
    await(*C);
  collect();
}

} // namespace gpubounds
