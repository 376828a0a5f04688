#include "Runtime/Report/Faults.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <thread>
#include <unistd.h>

namespace gpubounds {
namespace {

class CurrentContext {
public:
  CurrentContext(const Driver &Cuda, const Context &C)
      : Cuda(Cuda), Relaxed(Cuda) {
    unsigned long long Id = 0;
    IsAlive = !C.WasReset && Cuda.cuCtxGetId(C.Handle, &Id) == CUDA_SUCCESS &&
              Id == C.Id && Cuda.cuCtxPushCurrent(C.Handle) == CUDA_SUCCESS;
  }
  CurrentContext(const CurrentContext &) = delete;
  ~CurrentContext() {
    CUcontext Ignored;
    if (IsAlive)
      Cuda.cuCtxPopCurrent(&Ignored);
  }

  bool IsAlive;

private:
  const Driver &Cuda;
  RelaxedCapture Relaxed;
};

uint32_t numRecords(const Context &C) {
  const abi::FaultLog *Log = C.Log.load(std::memory_order_acquire);
  return Log ? std::min(__atomic_load_n(&Log->Count, __ATOMIC_RELAXED),
                        abi::FaultLog::Capacity)
             : 0;
}

bool hasUnreported(const Context &C) {
  return numRecords(C) > C.NumReported.load(std::memory_order_relaxed);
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
  using namespace std::chrono;
  CUevent Done = nullptr;
  if (Cuda.cuEventCreate(&Done, CU_EVENT_DISABLE_TIMING) != CUDA_SUCCESS)
    return false;
  CUresult Status = Cuda.RecordWholeContext
                        ? Cuda.RecordWholeContext(C.Handle, Done)
                        : CUDA_ERROR_NOT_SUPPORTED;
  // The legacy stream waits for all others but the non-blocking ones.
  if (Status != CUDA_SUCCESS)
    Status = Cuda.cuEventRecord(Done, nullptr);
  auto Deadline = steady_clock::now() + milliseconds(Options.WaitMs);
  if (Status == CUDA_SUCCESS)
    while ((Status = Cuda.cuEventQuery(Done)) == CUDA_ERROR_NOT_READY &&
           steady_clock::now() < Deadline)
      std::this_thread::sleep_for(microseconds(100));
  Cuda.cuEventDestroy(Done);
  return Status == CUDA_SUCCESS;
}

/// One fault for each source line that is not reported yet.
std::vector<Fault> FaultCollector::read(Context &C, bool IsIdle) {
  std::vector<Fault> Faults;
  const abi::FaultLog *Log = C.Log;
  for (uint32_t I = C.NumReported, End = numRecords(C); I < End; ++I) {
    const abi::FaultRecord &Shared = Log->Records[I];
    // A kernel that is running finishes its record within microseconds.
    for (int Tries = 100;
         Tries && !__atomic_load_n(&Shared.IsComplete, __ATOMIC_ACQUIRE);
         --Tries)
      std::this_thread::sleep_for(std::chrono::milliseconds(1));
    Fault F{nullptr, nullptr, Shared};
    std::optional<Context::CountedSite> Where = C.siteOf(F.Record.Counter);
    if (!F.Record.IsComplete || !Where ||
        F.Record.Object >= Where->In->Objects.size() ||
        F.Record.Operation > Where->In->Operations.size()) {
      if (ReportedLines.emplace("", 0).second)
        print("==" + std::to_string(getpid()) +
              "== gpubounds: out-of-bounds access, whose record was lost\n");
      continue;
    }
    F.In = Where->In, F.At = Where->At;
    if (IsIdle &&
        Cuda.cuMemcpyDtoHAsync(&F.Count, F.Record.Counter, sizeof F.Count,
                               CU_STREAM_PER_THREAD) == CUDA_SUCCESS)
      Cuda.cuStreamSynchronize(CU_STREAM_PER_THREAD);

    const Location &Line = F.At->Where;
    if (!ReportedLines.emplace(Line.File, Line.Line).second) {
      for (Fault &First : Faults)
        if (First.At->Where.File == Line.File &&
            First.At->Where.Line == Line.Line)
          First.Count += F.Count;
      continue;
    }
    F.Launch = Past.find(F.Record.Launch);
    if (F.Launch)
      F.LaunchedAt = Sites.describe(F.Launch->Where);
    if (const Buffer *B = F.buffer())
      F.AllocatedAt = Sites.describe(B->Owner.Where);
    Faults.push_back(std::move(F));
  }
  return Faults;
}

void FaultCollector::collect() {
  std::lock_guard Guard(Lock);
  for (Context *C = Known.first(); C; C = C->Next) {
    if (!hasUnreported(*C))
      continue;
    CurrentContext Current(Cuda, *C);
    bool IsIdle = Current.IsAlive && waitUntilIdle(*C);
    uint32_t Seen = numRecords(*C);
    for (const Fault &F : read(*C, IsIdle))
      print(describe(F, getpid()));
    // Until now other threads see news, and so wait here instead of going on.
    if (!Options.HaltOnError)
      C->NumReported = Seen;
  }
  if (Options.HaltOnError && !ReportedLines.empty())
    fail();
}

void FaultCollector::drain() {
  for (Context *C = Known.first(); C; C = C->Next)
    if (C->Log.load() && !hasUnreported(*C))
      if (CurrentContext Current(Cuda, *C); Current.IsAlive)
        waitUntilIdle(*C);
  collect();
}

bool FaultCollector::hasReported() {
  std::lock_guard Guard(Lock);
  return !ReportedLines.empty();
}

void FaultCollector::fail() const {
  // Not fflush(nullptr), which would wait for a thread that is reading stdin.
  if (ftrylockfile(stdout) == 0)
    std::fflush(stdout);
  _exit(Options.ExitCode);
}

} // namespace gpubounds
