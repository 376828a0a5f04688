// Devices, their primary contexts, and the frame around every API call.
#pragma once

#include <cuda.h>
#include <cuda_runtime_api.h>
#include <mutex>
#include <vector>

namespace cudadouble {

constexpr int MaxThreadsPerBlock = 1024;
constexpr int WarpSize = 32;
constexpr int DefaultSharedBytes = 48 * 1024;
constexpr int MaxSharedBytes = 227 * 1024;

/// State that is never destroyed, because static destructors call CUDA.
template <class T> T &immortal() {
  static T *Instance = new T;
  return *Instance;
}

/// A device's primary context. Its address survives a reset; its id does not.
struct Context {
  int Device;
  unsigned long long Id;
  /// A kernel's fault, which every later call returns until a reset.
  cudaError_t Sticky = cudaSuccess;
  unsigned Peers = 0; ///< A bit for each device whose memory it may reach.
  size_t StackBytes = 1024;
};

std::vector<Context> &contexts();
void resetContext(Context &C);
cudaError_t deviceAttribute(int *Value, int Attribute, int Device);

/// The calling thread's stack of contexts.
Context *currentContext();
void setCurrentContext(Context &C);
bool pushContext(Context &C);
Context *popContext();

/// Work completes before its call returns, so a stream or an event is only a
/// handle that dies with its context.
enum class HandleKind { Stream, Event };
void *createHandle(HandleKind Kind, Context &C);
cudaError_t destroyHandle(HandleKind Kind, void *Handle);
/// Null for a dead handle. Default streams belong to the current context.
Context *ownerOf(HandleKind Kind, void *Handle);
/// The error for a dead handle, or else the sticky error of its context.
cudaError_t statusOf(HandleKind Kind, void *Handle);
cudaError_t recordEvent(void *Event, Context *In);
/// The time between two records, by the host's clock.
cudaError_t elapsedTime(float *Milliseconds, void *Start, void *End);

inline std::unique_lock<std::mutex> lock() {
  return std::unique_lock(immortal<std::mutex>());
}

cudaError_t &lastError();

/// As with real CUDA, an exit handler that the first call registers ends it
/// all.
bool hasShutDown();

/// Runs a cudart call that works even in a faulted context.
template <class Fn> cudaError_t cudartQuery(Fn Body) {
  auto Locked = lock();
  if (hasShutDown())
    return cudaErrorCudartUnloading;
  if (!currentContext())
    setCurrentContext(contexts().front());
  cudaError_t Status = Body(*currentContext());
  if (Status != cudaSuccess)
    lastError() = Status;
  return Status;
}

template <class Fn> cudaError_t cudartCall(Fn Body) {
  return cudartQuery([&](Context &C) { return C.Sticky ? C.Sticky : Body(C); });
}

template <class Fn> cudaError_t cudartCall(cudaStream_t Stream, Fn Body) {
  return cudartCall([&](Context &C) {
    cudaError_t Status = statusOf(HandleKind::Stream, Stream);
    return Status ? Status : Body(C);
  });
}

/// Runs a driver call that needs no context.
template <class Fn> CUresult query(Fn Body) {
  auto Locked = lock();
  cudaError_t Status = hasShutDown() ? cudaErrorCudartUnloading : Body();
  return Status == cudaErrorInvalidConfiguration
             ? CUDA_ERROR_INVALID_VALUE
             : static_cast<CUresult>(Status);
}

/// Stores an output, which the caller may have declined.
template <class T, class U> cudaError_t give(T *Output, const U &Value) {
  if (Output)
    *Output = Value;
  return cudaSuccess;
}

} // namespace cudadouble

/// Exports the name that -fgpu-default-stream=per-thread gives to a call.
#define PER_THREAD_ALIAS(Name, Suffix)                                         \
  extern "C" decltype(Name) Name##_##Suffix __attribute__((alias(#Name)))
