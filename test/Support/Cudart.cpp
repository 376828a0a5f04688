// The cudart calls for devices, errors, streams and events.
#include "Context.h"
#include "Memory.h"

#include <cstring>

using namespace cudadouble;

static cudaError_t checkHandle(HandleKind Kind, void *Handle) {
  return cudartCall([&](Context &) { return statusOf(Kind, Handle); });
}

template <class T> static cudaError_t create(HandleKind Kind, T *Handle) {
  return cudartCall([&](Context &C) {
    *Handle = static_cast<T>(createHandle(Kind, C));
    return cudaSuccess;
  });
}

static cudaError_t destroy(HandleKind Kind, void *Handle) {
  return cudartCall([&](Context &) { return destroyHandle(Kind, Handle); });
}

extern "C" {

cudaError_t cudaGetDeviceCount(int *Count) {
  return cudartQuery([&](Context &) {
    *Count = contexts().size();
    return cudaSuccess;
  });
}

cudaError_t cudaGetDevice(int *Device) {
  return cudartQuery([&](Context &C) {
    *Device = C.Device;
    return cudaSuccess;
  });
}

cudaError_t cudaSetDevice(int Device) {
  return cudartQuery([&](Context &) {
    if (static_cast<size_t>(Device) >= contexts().size())
      return cudaErrorInvalidDevice;
    setCurrentContext(contexts()[Device]);
    return cudaSuccess;
  });
}

cudaError_t cudaDeviceGetAttribute(int *Value, cudaDeviceAttr Attribute,
                                   int Device) {
  return cudartQuery(
      [&](Context &) { return deviceAttribute(Value, Attribute, Device); });
}

cudaError_t cudaGetDeviceProperties(cudaDeviceProp *Result, int Device) {
  return cudartQuery([&](Context &) {
    cudaDeviceProp P{};
    std::strcpy(P.name, "CUDA double");
    P.totalGlobalMem = DeviceBytes;
    P.sharedMemPerBlock = DefaultSharedBytes;
    P.sharedMemPerBlockOptin = MaxSharedBytes;
    const std::pair<int *, cudaDeviceAttr> Fields[] = {
        {&P.maxThreadsPerBlock, cudaDevAttrMaxThreadsPerBlock},
        {&P.warpSize, cudaDevAttrWarpSize},
        {&P.multiProcessorCount, cudaDevAttrMultiProcessorCount},
        {&P.major, cudaDevAttrComputeCapabilityMajor},
        {&P.minor, cudaDevAttrComputeCapabilityMinor}};
    for (auto [Field, Attribute] : Fields)
      if (cudaError_t Status = deviceAttribute(Field, Attribute, Device))
        return Status;
    return give(Result, P);
  });
}

cudaError_t cudaDeviceEnablePeerAccess(int Peer, unsigned) {
  return cudartCall(
      [&](Context &C) { return give(&C.Peers, C.Peers | 1u << Peer); });
}

cudaError_t cudaDeviceDisablePeerAccess(int Peer) {
  return cudartCall(
      [&](Context &C) { return give(&C.Peers, C.Peers & ~(1u << Peer)); });
}

cudaError_t cudaDeviceSetLimit(cudaLimit Limit, size_t Value) {
  return cudartCall([&](Context &C) {
    return Limit == cudaLimitStackSize ? give(&C.StackBytes, Value)
                                       : cudaErrorNotSupported;
  });
}

cudaError_t cudaDeviceReset() {
  return cudartQuery([](Context &C) {
    resetContext(C);
    return lastError() = cudaSuccess;
  });
}

cudaError_t cudaDeviceSynchronize() {
  return checkHandle(HandleKind::Stream, nullptr);
}

// Launches look asynchronous: a fault shows only once a call has returned it.
cudaError_t cudaPeekAtLastError() { return lastError(); }

cudaError_t cudaGetLastError() {
  auto Locked = lock();
  Context *C = currentContext();
  cudaError_t Last = lastError();
  lastError() = Last && C ? C->Sticky : cudaSuccess;
  return Last;
}

cudaError_t cudaStreamCreate(cudaStream_t *Stream) {
  return create(HandleKind::Stream, Stream);
}

cudaError_t cudaStreamCreateWithFlags(cudaStream_t *Stream, unsigned) {
  return create(HandleKind::Stream, Stream);
}

cudaError_t cudaStreamDestroy(cudaStream_t Stream) {
  return destroy(HandleKind::Stream, Stream);
}

cudaError_t cudaStreamSynchronize(cudaStream_t Stream) {
  return checkHandle(HandleKind::Stream, Stream);
}

cudaError_t cudaStreamQuery(cudaStream_t Stream) {
  return checkHandle(HandleKind::Stream, Stream);
}

cudaError_t cudaStreamWaitEvent(cudaStream_t Stream, cudaEvent_t Event,
                                unsigned) {
  return cudartCall(
      Stream, [&](Context &) { return statusOf(HandleKind::Event, Event); });
}

cudaError_t cudaEventCreate(cudaEvent_t *Event) {
  return create(HandleKind::Event, Event);
}

cudaError_t cudaEventCreateWithFlags(cudaEvent_t *Event, unsigned) {
  return create(HandleKind::Event, Event);
}

cudaError_t cudaEventDestroy(cudaEvent_t Event) {
  return destroy(HandleKind::Event, Event);
}

cudaError_t cudaEventRecord(cudaEvent_t Event, cudaStream_t Stream) {
  return cudartCall([&](Context &) {
    return recordEvent(Event, ownerOf(HandleKind::Stream, Stream));
  });
}

cudaError_t cudaEventSynchronize(cudaEvent_t Event) {
  return checkHandle(HandleKind::Event, Event);
}

cudaError_t cudaEventQuery(cudaEvent_t Event) {
  return checkHandle(HandleKind::Event, Event);
}

cudaError_t cudaEventElapsedTime(float *Milliseconds, cudaEvent_t Start,
                                 cudaEvent_t End) {
  return cudartCall(
      [&](Context &) { return elapsedTime(Milliseconds, Start, End); });
}

} // extern "C"

PER_THREAD_ALIAS(cudaStreamSynchronize, ptsz);
PER_THREAD_ALIAS(cudaStreamQuery, ptsz);
PER_THREAD_ALIAS(cudaStreamWaitEvent, ptsz);
PER_THREAD_ALIAS(cudaEventRecord, ptsz);
