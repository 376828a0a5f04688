#include "Runtime/Report/CoreDumps.h"
#include "Runtime/Report/Output.h"

#include <fcntl.h>
#include <fstream>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace gpubounds {

/// CUcoredumpSettings, and the flags of a light dump with no abort, which are
/// new in CUDA 12.5.
enum Setting { OnException = 1, File = 5, Flags = 7 };
constexpr unsigned LightFlags = 0x3f;

/// A dump is far longer than a pipe of this size, so it cannot end before it is
/// seen to begin.
constexpr int OnePage = 4096;

template <class T>
static bool apply(Driver::DumpSetting Call, Setting Which, T *Value,
                  size_t Bytes = sizeof(T)) {
  return Call && Call(Which, Value, &Bytes) == CUDA_SUCCESS;
}

bool CoreDumps::openPipe() {
  if (pipe2(Pipe, O_CLOEXEC) != 0)
    return false;
  fcntl(Pipe[0], F_SETPIPE_SZ, OnePage);
  auto Run = [](void *Own) -> void * {
    static_cast<CoreDumps *>(Own)->readAll();
    return nullptr;
  };
  return startQuietThread(Run, this);
}

void CoreDumps::start() {
  bool IsTaken = true, Yes = true;
  unsigned Wanted = LightFlags;
  // The user's own dumps are left alone.
  if (HasStarted.exchange(true) || IsStopped ||
      secure_getenv("CUDA_COREDUMP_FILE") ||
      secure_getenv("CUDA_COREDUMP_GENERATION_FLAGS") ||
      !apply(Cuda.GetDumpDefault, OnException, &IsTaken) || IsTaken ||
      !apply(Cuda.SetDumpDefault, Flags, &Wanted) || !openPipe())
    return;
  std::string Path = "/proc/self/fd/" + std::to_string(Pipe[1]);
  IsOn = apply(Cuda.SetDumpDefault, File, Path.data(), Path.size() + 1) &&
         apply(Cuda.SetDumpDefault, OnException, &Yes);
}

bool CoreDumps::watch(Context &In) {
  if (!In.IsWatched.load(std::memory_order_acquire)) {
    std::lock_guard Locked(Lock);
    Watched.insert(In.Owner), In.IsWatched = true;
  }
  return IsOn && !IsStopped;
}

void CoreDumps::probe(Context &In, std::chrono::milliseconds Patience) {
  Probe.run(In, Patience, [&] { return IsCollecting.load(); });
}

void CoreDumps::afterWait() {
  // The driver hears of a fault in 2 to 13 ms, or 80 ms if two processes share
  // an H100.
  constexpr std::chrono::milliseconds Patience(250);
  if (IsOn && !IsStopped && Probe.isAffordable())
    if (Context *In = Known.current(); In && In->IsWatched)
      probe(*In, Patience);
}

static bool isTraced() {
  std::ifstream Status("/proc/self/status");
  for (std::string Line; std::getline(Status, Line);)
    if (Line.rfind("TracerPid:", 0) == 0)
      return Line != "TracerPid:\t0";
  return false;
}

bool CoreDumps::beforeDebugger() {
  // cuda-gdb loads it too.
  if (!IsOn || isTraced())
    return true;
  if (IsStopped)
    return false;
  if (!IsCollecting.exchange(true))
    std::thread(&CoreDumps::watchDebugger, this).detach();
  return true;
}

/// The context is lost, and the program must not wait for its error for ever.
void CoreDumps::watchDebugger() {
  std::this_thread::sleep_for(std::chrono::minutes(1));
  if (!IsCollecting)
    return;
  warn("a kernel has faulted, and the driver hangs in its core dump. "
       "GPUBOUNDS_OPTIONS=core_dump=0 does without one");
  std::abort();
}

void CoreDumps::beforeExit() {
  constexpr int LongestWaitMs = 100;
  // No later call can give the error, and other processes' dumps may delay it.
  constexpr std::chrono::seconds Patience(10);
  for (Context *C = Known.first(); C && IsOn && !IsStopped; C = C->Next)
    if (CurrentContext Current(Cuda, *C);
        Current.IsAlive && C->IsWatched &&
        Cuda.await(nullptr, LongestWaitMs, C->Handle))
      probe(*C, Patience);
  stop();
  while (IsCollecting)
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
}

void CoreDumps::forget(CUcontext Handle) {
  std::lock_guard Locked(Lock);
  Watched.erase(Handle);
}

bool CoreDumps::isFault(int Status) {
  return Status == CUDA_ERROR_ILLEGAL_ADDRESS || Status == CUDA_ERROR_ASSERT ||
         (Status >= CUDA_ERROR_HARDWARE_STACK_ERROR &&
          Status <= CUDA_ERROR_LAUNCH_FAILED);
}

/// Success if none comes.
CUresult CoreDumps::awaitError() {
  using namespace std::chrono;
  for (auto Deadline = steady_clock::now() + seconds(5);
       steady_clock::now() < Deadline;
       std::this_thread::sleep_for(milliseconds(1))) {
    std::lock_guard Locked(Lock);
    for (CUcontext Handle : Watched) {
      // Only a question about the current context gives its error.
      PushedContext Pushed(Cuda, Handle);
      unsigned long long Id = 0;
      if (CUresult Status =
              Pushed.Status ? Pushed.Status : Cuda.cuCtxGetId(nullptr, &Id);
          isFault(Status)) {
        Watched.erase(Handle);
        return Status;
      }
    }
  }
  return CUDA_SUCCESS;
}

std::string CoreDumps::readOne() const {
  constexpr size_t MostBytes = size_t(1) << 31;
  constexpr int LongestPauseMs = 5000, PieceBytes = 1 << 20;
  std::vector<char> Piece(PieceBytes);
  std::string Dump;
  bool IsKept = true;
  fcntl(Pipe[0], F_SETPIPE_SZ, PieceBytes);
  for (pollfd Wanted{Pipe[0], POLLIN};
       Dump.size() < sizeOfDump(Dump).value_or(UINT64_MAX) &&
       poll(&Wanted, 1, LongestPauseMs) == 1;) {
    ssize_t Count = read(Pipe[0], Piece.data(), Piece.size());
    if (Count <= 0)
      break;
    // The driver waits until the rest is read, whether or not there is room.
    try {
      if (IsKept = IsKept && Dump.size() < MostBytes; IsKept)
        Dump.append(Piece.data(), Count);
    } catch (const std::bad_alloc &) {
      IsKept = false;
    }
  }
  fcntl(Pipe[0], F_SETPIPE_SZ, OnePage);
  if (IsKept)
    return Dump;
  warn(
      "the kernel that faulted cannot be named, as its core dump is too large");
  return "";
}

/// This thread never calls the driver, which waits until a dump is read.
void CoreDumps::readAll() {
  for (pollfd Wanted{Pipe[0], POLLIN};
       TEMP_FAILURE_RETRY(poll(&Wanted, 1, -1)) == 1 &&
       (Wanted.revents & POLLIN);) {
    // The work that goes on after a fault may well make another.
    unsigned Even = Steps & ~1u;
    bool IsFirst = Steps.compare_exchange_strong(Even, Even + 1);
    IsCollecting = false;
    if (std::string Dump = readOne(); IsFirst)
      std::thread(&CoreDumps::settle, this, readDump(Dump)).detach();
  }
}

void CoreDumps::settle(std::optional<DumpedFault> Fault) {
  CUresult Raised = awaitError();
  auto Cause = Fault ? Fault->Cause : DumpedFault::Exception;
  CUresult Error = Cause == DumpedFault::Assertion ? CUDA_ERROR_ASSERT
                   : Cause == DumpedFault::Trap || !Raised
                       ? CUDA_ERROR_LAUNCH_FAILED
                       : Raised;
  {
    std::lock_guard Locked(Lock);
    Result = {++Steps, Error, !Raised, std::move(Fault)};
  }
  HasEnded.notify_all();
  std::this_thread::sleep_for(std::chrono::milliseconds(200));
  OnUnheard();
}

CoreDumps::Outcome CoreDumps::outcome() {
  std::unique_lock Locked(Lock);
  HasEnded.wait(Locked, [&] { return Steps % 2 == 0; });
  return Result;
}

int CoreDumps::correct(int Status, const Outcome &Latest, bool IsEarly) const {
  unsigned long long Id = 0;
  bool IsWell = Status == CUDA_SUCCESS || Status == CUDA_ERROR_NOT_READY;
  return isFault(Status) ||
                 (IsWell &&
                  (Latest.IsWithheld ||
                   (IsEarly && isFault(Cuda.cuCtxGetId(nullptr, &Id)))))
             ? Latest.Error
             : Status;
}

} // namespace gpubounds
