#include "Context.h"
#include "Memory.h"
#include "Module.h"

#include "llvm/Support/ErrorHandling.h"

#include <atomic>
#include <chrono>
#include <cstdlib>
#include <map>
#include <optional>

namespace cudadouble {
namespace {

using Clock = std::chrono::steady_clock;

struct HandleState {
  HandleKind Kind;
  Context *Owner;
  std::optional<Clock::time_point> RecordedAt;
};

struct Handles {
  std::map<void *, HandleState> Live;
  uintptr_t Next = 0x1000;
};

unsigned long long NextContextId = 1;

// Trivial types only: thread-local destructors run before static ones.
constexpr unsigned MaxContextDepth = 64;
thread_local Context *Stack[MaxContextDepth];
thread_local unsigned Depth;
thread_local cudaError_t LastError;

/// A child's exit handlers need the lock, which another thread may have held.
__attribute__((constructor)) void holdLockOverFork() {
  auto Unlock = [] { immortal<std::mutex>().unlock(); };
  pthread_atfork([] { immortal<std::mutex>().lock(); }, Unlock, Unlock);
}

} // namespace

std::vector<Context> &contexts() {
  auto &All = immortal<std::vector<Context>>();
  if (All.empty()) {
    int Count = 1;
    if (const char *Text = std::getenv("CUDA_DOUBLE_DEVICES"))
      if (llvm::StringRef(Text).getAsInteger(10, Count) || Count < 1)
        llvm::reportFatalUsageError("CUDA_DOUBLE_DEVICES must be at least 1");
    for (int I = 0; I < Count; ++I)
      All.push_back({I, NextContextId++});
  }
  return All;
}

void resetContext(Context &C) {
  unloadModules(C);
  releaseAll(C);
  auto &Live = immortal<Handles>().Live;
  for (auto It = Live.begin(); It != Live.end();)
    It = It->second.Owner == &C ? Live.erase(It) : std::next(It);
  C = {C.Device, NextContextId++};
}

cudaError_t deviceAttribute(int *Value, int Attribute, int Device) {
  static constexpr std::pair<cudaDeviceAttr, int> Known[] = {
      {cudaDevAttrMaxThreadsPerBlock, MaxThreadsPerBlock},
      {cudaDevAttrWarpSize, WarpSize},
      {cudaDevAttrMaxSharedMemoryPerBlock, DefaultSharedBytes},
      {cudaDevAttrMaxSharedMemoryPerBlockOptin, MaxSharedBytes},
      {cudaDevAttrMultiProcessorCount, 1},
      {cudaDevAttrComputeCapabilityMajor, 9},
      {cudaDevAttrComputeCapabilityMinor, 0},
      {cudaDevAttrUnifiedAddressing, 1},
      {cudaDevAttrManagedMemory, 1},
      {cudaDevAttrCanMapHostMemory, 1},
      {cudaDevAttrCooperativeLaunch, 1},
      {cudaDevAttrPageableMemoryAccess, 0}};
  if (static_cast<size_t>(Device) >= contexts().size())
    return cudaErrorInvalidDevice;
  for (auto [Key, Answer] : Known)
    if (Key == Attribute) {
      *Value = Answer;
      return cudaSuccess;
    }
  return cudaErrorNotSupported;
}

Context *currentContext() { return Depth ? Stack[Depth - 1] : nullptr; }

void setCurrentContext(Context &C) {
  popContext();
  pushContext(C);
}

bool pushContext(Context &C) {
  if (Depth == MaxContextDepth)
    return false;
  Stack[Depth++] = &C;
  return true;
}

Context *popContext() { return Depth ? Stack[--Depth] : nullptr; }

void *createHandle(HandleKind Kind, Context &C) {
  Handles &All = immortal<Handles>();
  auto *Handle = reinterpret_cast<void *>(All.Next += 16);
  All.Live[Handle] = {Kind, &C};
  return Handle;
}

cudaError_t destroyHandle(HandleKind Kind, void *Handle) {
  return ownerOf(Kind, Handle) && immortal<Handles>().Live.erase(Handle)
             ? cudaSuccess
             : cudaErrorInvalidResourceHandle;
}

Context *ownerOf(HandleKind Kind, void *Handle) {
  if (Kind == HandleKind::Stream &&
      (!Handle || Handle == cudaStreamLegacy || Handle == cudaStreamPerThread))
    return currentContext();
  auto &Live = immortal<Handles>().Live;
  auto It = Live.find(Handle);
  return It != Live.end() && It->second.Kind == Kind ? It->second.Owner
                                                     : nullptr;
}

cudaError_t statusOf(HandleKind Kind, void *Handle) {
  Context *Owner = ownerOf(Kind, Handle);
  return Owner ? Owner->Sticky : cudaErrorInvalidResourceHandle;
}

cudaError_t recordEvent(void *Event, Context *In) {
  if (!In || ownerOf(HandleKind::Event, Event) != In)
    return cudaErrorInvalidResourceHandle;
  immortal<Handles>().Live[Event].RecordedAt = Clock::now();
  return In->Sticky;
}

cudaError_t elapsedTime(float *Milliseconds, void *Start, void *End) {
  auto &Live = immortal<Handles>().Live;
  for (void *Event : {Start, End})
    if (!ownerOf(HandleKind::Event, Event) || !Live[Event].RecordedAt)
      return cudaErrorInvalidResourceHandle;
  std::chrono::duration<float, std::milli> Elapsed =
      *Live[End].RecordedAt - *Live[Start].RecordedAt;
  return give(Milliseconds, Elapsed.count());
}

bool hasShutDown() {
  static std::atomic<bool> HasEnded;
  static const bool IsRegistered = std::atexit([] { HasEnded = true; }) == 0;
  return IsRegistered && HasEnded;
}

cudaError_t &lastError() { return LastError; }

} // namespace cudadouble
