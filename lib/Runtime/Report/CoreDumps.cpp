#include "Runtime/Report/CoreDumps.h"

#include <fcntl.h>
#include <poll.h>
#include <thread>
#include <unistd.h>

namespace gpubounds {

/// CUcoredumpSettings, and the flags of a light dump with no abort, which are
/// new in CUDA 12.5.
enum Setting { OnException = 1, File = 5, Flags = 7 };
constexpr unsigned LightFlags = 0x3f;

template <class T>
static bool apply(Driver::DumpSetting Call, Setting Which, T *Value,
                  size_t Bytes = sizeof(T)) {
  return Call && Call(Which, Value, &Bytes) == CUDA_SUCCESS;
}

bool CoreDumps::openPipe() {
  constexpr int OnePage = 4096;
  if (pipe2(Pipe, O_CLOEXEC) != 0)
    return false;
  // A dump is far longer, so it cannot end before it is seen to begin.
  fcntl(Pipe[0], F_SETPIPE_SZ, OnePage);
  auto Run = [](void *Own) -> void * {
    static_cast<CoreDumps *>(Own)->read();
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

void CoreDumps::forget(CUcontext Handle) {
  std::lock_guard Locked(Lock);
  Watched.erase(Handle);
}

/// These end a context for good.
static bool isFault(int Status) {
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
          isFault(Status))
        return Status;
    }
  }
  return CUDA_SUCCESS;
}

void CoreDumps::read() {
  constexpr size_t MostBytes = size_t(1) << 31;
  constexpr int LongestPauseMs = 5000, Wide = 1 << 20;
  std::vector<char> Piece(4096);
  auto Take = [&](int TimeoutMs) {
    pollfd Wanted{Pipe[0], POLLIN};
    return poll(&Wanted, 1, TimeoutMs) == 1
               ? ::read(Pipe[0], Piece.data(), Piece.size())
               : 0;
  };
  if (pollfd Wanted{Pipe[0], POLLIN};
      TEMP_FAILURE_RETRY(poll(&Wanted, 1, -1)) != 1 ||
      !(Wanted.revents & POLLIN))
    return;
  Now = Stage::Reading;
  fcntl(Pipe[0], F_SETPIPE_SZ, Wide), Piece.resize(Wide);
  std::string Dump;
  while (Dump.size() < sizeOfDump(Dump).value_or(UINT64_MAX)) {
    ssize_t Count = Take(LongestPauseMs);
    if (Count <= 0)
      break;
    if (Dump.size() < MostBytes)
      Dump.append(Piece.data(), Count);
  }
  // The driver waits until any later dump has been read too.
  std::thread([this] {
    for (char Ignored[1 << 16]; ::read(Pipe[0], Ignored, sizeof Ignored) > 0;)
      ;
  }).detach();

  std::optional<DumpedFault> Fault = readDump(Dump);
  std::string().swap(Dump);
  CUresult Raised = awaitError();
  auto Cause = Fault ? Fault->Cause : DumpedFault::Exception;
  {
    std::lock_guard Locked(Lock);
    Result = {Cause == DumpedFault::Assertion         ? CUDA_ERROR_ASSERT
              : Cause == DumpedFault::Trap || !Raised ? CUDA_ERROR_LAUNCH_FAILED
                                                      : Raised,
              std::move(Fault)};
    Now = Raised ? Stage::Raised : Stage::Withheld;
  }
  HasEnded.notify_all();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  OnUnheard();
}

const CoreDumps::Outcome &CoreDumps::outcome() {
  std::unique_lock Locked(Lock);
  HasEnded.wait(Locked, [&] { return Now != Stage::Reading; });
  return Result;
}

int CoreDumps::correct(int Status, bool WasRaised) {
  CUresult Error = outcome().Error;
  unsigned long long Id = 0;
  bool IsEarly = Status == CUDA_SUCCESS || Status == CUDA_ERROR_NOT_READY;
  // The fault may have been another context's.
  return isFault(Status) || (IsEarly && !WasRaised &&
                             (Now == Stage::Withheld ||
                              isFault(Cuda.cuCtxGetId(nullptr, &Id))))
             ? Error
             : Status;
}

} // namespace gpubounds
