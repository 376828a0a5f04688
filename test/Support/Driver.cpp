// The driver API. cuda.h renames these to their _v2 forms where it has one.
#include "Memory.h"
#include "Module.h"

#include <cuda.h>
#include <utility>

using namespace cudadouble;

namespace {

/// Runs a call that needs a current context that has not faulted.
template <class Fn> CUresult call(Fn Body) {
  return query([&] {
    Context *C = currentContext();
    if (!C)
      return cudaErrorDeviceUninitialized;
    return C->Sticky ? C->Sticky : Body(*C);
  });
}

template <class Fn> CUresult call(CUstream Stream, Fn Body) {
  return call([&](Context &) {
    cudaError_t Status = statusOf(HandleKind::Stream, Stream);
    return Status ? Status : Body();
  });
}

template <class Fn> CUresult withKernel(CUfunction Function, Fn Body) {
  return query([&] {
    auto *K = reinterpret_cast<LoadedKernel *>(Function);
    return K && K->Parent->Owner ? Body(*K) : cudaErrorInvalidResourceHandle;
  });
}

template <class T, class Fn>
CUresult withName(CUmodule Module, llvm::StringMap<T> LoadedModule::*Table,
                  const char *Name, Fn Body) {
  return query([&] {
    auto *M = reinterpret_cast<LoadedModule *>(Module);
    if (!M || !M->Owner)
      return cudaErrorInvalidResourceHandle;
    auto It = (M->*Table).find(Name);
    return It == (M->*Table).end() ? cudaErrorSymbolNotFound : Body(It->second);
  });
}

Context *unwrap(CUcontext C) { return reinterpret_cast<Context *>(C); }
CUcontext wrap(Context *C) { return reinterpret_cast<CUcontext>(C); }
void *unwrap(CUdeviceptr P) { return reinterpret_cast<void *>(P); }
CUdeviceptr wrap(char *P) { return reinterpret_cast<CUdeviceptr>(P); }

bool isReachable(const Allocation &A) {
  Context *C = currentContext();
  return A.onHost() || A.Kind == MemoryKind::Managed ||
         (C && (C == A.Owner || C->Peers >> A.Owner->Device & 1));
}

cudaError_t pointerAttribute(CUpointer_attribute Attribute, void *Output,
                             const Allocation *A) {
  auto Give = [&](auto Value) {
    using T = decltype(Value);
    return give(static_cast<T *>(Output), A ? Value : T{});
  };
  Allocation Known = A ? *A : Allocation{};
  switch (Attribute) {
  case CU_POINTER_ATTRIBUTE_RANGE_START_ADDR:
    return Give(wrap(Known.Start));
  case CU_POINTER_ATTRIBUTE_RANGE_SIZE:
    return Give(Known.Size);
  case CU_POINTER_ATTRIBUTE_BUFFER_ID:
    return Give(Known.Id);
  case CU_POINTER_ATTRIBUTE_CONTEXT:
    return Give(wrap(Known.Owner));
  case CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL:
    return Give(A ? A->Owner->Device : 0);
  case CU_POINTER_ATTRIBUTE_MEMORY_TYPE:
    return Give(
        unsigned{Known.onHost() ? CU_MEMORYTYPE_HOST : CU_MEMORYTYPE_DEVICE});
  case CU_POINTER_ATTRIBUTE_DEVICE_POINTER:
    return Give(A && isReachable(*A) ? wrap(A->Start) : 0);
  case CU_POINTER_ATTRIBUTE_ACCESS_FLAGS:
    return Give(A && isReachable(*A) ? 3u : 0u);
  case CU_POINTER_ATTRIBUTE_MEMPOOL_HANDLE:
    return Give(CUmemoryPool{});
  case CU_POINTER_ATTRIBUTE_IS_MANAGED:
    return Give(unsigned{Known.Kind == MemoryKind::Managed});
  default:
    return cudaErrorNotSupported;
  }
}

} // namespace

CUresult cuInit(unsigned Flags) {
  return Flags ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuDeviceGetCount(int *Count) {
  return query([&] { return give(Count, contexts().size()); });
}

CUresult cuDeviceGetAttribute(int *Value, CUdevice_attribute Attribute,
                              CUdevice Device) {
  return query([&] { return deviceAttribute(Value, Attribute, Device); });
}

// There is one pool, which has no handle.
CUresult cuDeviceGetDefaultMemPool(CUmemoryPool *Pool, CUdevice) {
  return query([&] { return give(Pool, nullptr); });
}

CUresult cuDeviceGetMemPool(CUmemoryPool *Pool, CUdevice Device) {
  return cuDeviceGetDefaultMemPool(Pool, Device);
}

CUresult cuCtxGetCurrent(CUcontext *Result) {
  return query([&] { return give(Result, wrap(currentContext())); });
}

CUresult cuCtxGetId(CUcontext Handle, unsigned long long *Id) {
  return query([&] {
    Context *C = Handle ? unwrap(Handle) : currentContext();
    return C ? C->Sticky ? C->Sticky : give(Id, C->Id)
             : cudaErrorDeviceUninitialized;
  });
}

CUresult cuCtxGetDevice(CUdevice *Device) {
  return query([&] {
    Context *C = currentContext();
    return C ? give(Device, C->Device) : cudaErrorDeviceUninitialized;
  });
}

CUresult cuCtxPushCurrent(CUcontext Handle) {
  return Handle && pushContext(*unwrap(Handle)) ? CUDA_SUCCESS
                                                : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuCtxPopCurrent(CUcontext *Result) {
  Context *C = popContext();
  give(Result, wrap(C));
  return C ? CUDA_SUCCESS : CUDA_ERROR_INVALID_CONTEXT;
}

CUresult cuCtxSynchronize() { return cuStreamSynchronize(nullptr); }

CUresult cuCtxRecordEvent(CUcontext Handle, CUevent Event) {
  return query([&] { return recordEvent(Event, unwrap(Handle)); });
}

CUresult cuEventCreate(CUevent *Event, unsigned) {
  return call([&](Context &C) {
    return give(Event,
                static_cast<CUevent>(createHandle(HandleKind::Event, C)));
  });
}

CUresult cuEventRecord(CUevent Event, CUstream Stream) {
  return query(
      [&] { return recordEvent(Event, ownerOf(HandleKind::Stream, Stream)); });
}

CUresult cuEventQuery(CUevent Event) {
  return query([&] { return statusOf(HandleKind::Event, Event); });
}

CUresult cuEventSynchronize(CUevent Event) { return cuEventQuery(Event); }

CUresult cuEventDestroy(CUevent Event) {
  return query([&] { return destroyHandle(HandleKind::Event, Event); });
}

CUresult cuStreamCreate(CUstream *Stream, unsigned) {
  return call([&](Context &C) {
    return give(Stream,
                static_cast<CUstream>(createHandle(HandleKind::Stream, C)));
  });
}

CUresult cuStreamDestroy(CUstream Stream) {
  return query([&] { return destroyHandle(HandleKind::Stream, Stream); });
}

CUresult cuStreamSynchronize(CUstream Stream) {
  return call(Stream, [] { return cudaSuccess; });
}

CUresult cuStreamIsCapturing(CUstream Stream, CUstreamCaptureStatus *Status) {
  return call(Stream, [&] {
    return give(Status, isCapturing(Stream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE
                                            : CU_STREAM_CAPTURE_STATUS_NONE);
  });
}

CUresult cuStreamGetId(CUstream Stream, unsigned long long *Id) {
  return call(Stream, [&] { return give(Id, uintptr_t(Stream)); });
}

CUresult cuStreamWaitEvent(CUstream Stream, CUevent Event, unsigned) {
  return call(Stream, [&] { return statusOf(HandleKind::Event, Event); });
}

CUresult cuCtxGetLimit(size_t *Value, CUlimit Limit) {
  return call([&](Context &C) {
    return Limit == CU_LIMIT_STACK_SIZE ? give(Value, C.StackBytes)
                                        : cudaErrorNotSupported;
  });
}

CUresult cuCtxSetLimit(CUlimit Limit, size_t Value) {
  return call([&](Context &C) {
    return Limit == CU_LIMIT_STACK_SIZE ? give(&C.StackBytes, Value)
                                        : cudaErrorNotSupported;
  });
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *Mode) {
  thread_local CUstreamCaptureMode Current = CU_STREAM_CAPTURE_MODE_GLOBAL;
  std::swap(*Mode, Current);
  return CUDA_SUCCESS;
}

CUresult cuPointerGetAttributes(unsigned Count, CUpointer_attribute *Attributes,
                                void **Outputs, CUdeviceptr Pointer) {
  return query([&] {
    const Allocation *A = findAllocation(unwrap(Pointer));
    for (unsigned I = 0; I < Count; ++I)
      if (cudaError_t Status = pointerAttribute(Attributes[I], Outputs[I], A))
        return Status;
    return cudaSuccess;
  });
}

CUresult cuMemGetAddressRange(CUdeviceptr *Start, size_t *Size,
                              CUdeviceptr Pointer) {
  return call([&](Context &) {
    const Allocation *A = findAllocation(unwrap(Pointer));
    if (!A)
      return cudaErrorSymbolNotFound;
    give(Start, wrap(A->Start));
    return give(Size, A->Size);
  });
}

CUresult cuMemAlloc(CUdeviceptr *Result, size_t Size) {
  return call([&](Context &C) {
    void *Start = nullptr;
    cudaError_t Status = Size ? allocate(&Start, Size, MemoryKind::Device, C)
                              : cudaErrorInvalidValue;
    give(Result, wrap(static_cast<char *>(Start)));
    return Status;
  });
}

CUresult cuMemFree(CUdeviceptr Start) {
  return call(
      [&](Context &) { return release(unwrap(Start), MemoryKind::Device); });
}

CUresult cuMemFreeAsync(CUdeviceptr Start, CUstream) {
  return cuMemFree(Start);
}

CUresult cuMemHostAlloc(void **Result, size_t Size, unsigned) {
  return call([&](Context &C) {
    return allocate(Result, Size, MemoryKind::Pinned, C);
  });
}

CUresult cuMemHostRegister(void *Start, size_t Size, unsigned) {
  return call([&](Context &C) {
    adopt(Start, Size, MemoryKind::Registered, C);
    return cudaSuccess;
  });
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *Result, void *Start, unsigned) {
  return call([&](Context &) {
    return findAllocation(Start) ? give(Result, CUdeviceptr(Start))
                                 : cudaErrorInvalidValue;
  });
}

CUresult cuMemcpyDtoHAsync(void *To, CUdeviceptr From, size_t Size,
                           CUstream Stream) {
  return call(Stream, [&] {
    return copy(To, unwrap(From), Size, cudaMemcpyDeviceToHost);
  });
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr To, const void *From, size_t Size,
                           CUstream Stream) {
  return call(Stream, [&] {
    return copy(unwrap(To), From, Size, cudaMemcpyHostToDevice);
  });
}

CUresult cuMemsetD8Async(CUdeviceptr To, unsigned char Byte, size_t Size,
                         CUstream Stream) {
  return call(Stream, [&] { return fill(unwrap(To), Byte, Size); });
}

CUresult cuFuncGetModule(CUmodule *Module, CUfunction Function) {
  return withKernel(Function, [&](LoadedKernel &K) {
    return give(Module, reinterpret_cast<CUmodule>(K.Parent));
  });
}

// Libraries are absent, so no handle is a kernel's.
CUresult cuKernelGetFunction(CUfunction *, CUkernel) {
  return CUDA_ERROR_INVALID_HANDLE;
}

CUresult cuFuncGetName(const char **Name, CUfunction Function) {
  return withKernel(Function, [&](LoadedKernel &K) {
    return give(Name, K.Code->Name.c_str());
  });
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *Blocks,
                                                     CUfunction Function, int,
                                                     size_t) {
  return withKernel(Function, [&](LoadedKernel &) { return give(Blocks, 1); });
}

CUresult cuModuleGetFunction(CUfunction *Function, CUmodule Module,
                             const char *Name) {
  return withName(Module, &LoadedModule::Kernels, Name, [&](LoadedKernel &K) {
    return give(Function, reinterpret_cast<CUfunction>(&K));
  });
}

CUresult cuModuleGetGlobal(CUdeviceptr *Address, size_t *Size, CUmodule Module,
                           const char *Name) {
  return withName(Module, &LoadedModule::Variables, Name,
                  [&](LoadedVariable &V) {
                    give(Address, wrap(V.Address));
                    return give(Size, V.Info->Size);
                  });
}

CUresult cuFuncGetAttribute(int *Value, CUfunction_attribute Attribute,
                            CUfunction Function) {
  return withKernel(Function, [&](LoadedKernel &K) {
    switch (Attribute) {
    case CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK:
      return give(Value, K.Code->MaxThreads);
    case CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES:
      return give(Value, K.Code->StaticShared);
    case CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES:
      return give(Value, K.MaxDynamicShared);
    case CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT:
      return give(Value, K.Carveout);
    default:
      return cudaErrorNotSupported;
    }
  });
}

CUresult cuFuncSetAttribute(CUfunction Function, CUfunction_attribute Attribute,
                            int Value) {
  return withKernel(Function, [&](LoadedKernel &K) {
    return setAttribute(K, Attribute, Value);
  });
}

CUresult cuLaunchKernel(CUfunction Function, unsigned GridX, unsigned GridY,
                        unsigned GridZ, unsigned BlockX, unsigned BlockY,
                        unsigned BlockZ, unsigned Shared, CUstream Stream,
                        void **Arguments, void **Extra) {
  return withKernel(Function, [&](LoadedKernel &K) {
    // The buffer is taken to come first.
    std::vector<void *> Unpacked;
    Unpacked.reserve(K.Code->Parameters.size());
    for (auto [Offset, Size] : K.Code->Parameters)
      Unpacked.push_back(Extra ? static_cast<char *>(Extra[1]) + Offset
                               : nullptr);
    Arguments = Extra ? Unpacked.data() : Arguments;
    return launch(K, {{GridX, GridY, GridZ}, {BlockX, BlockY, BlockZ}, Shared},
                  Arguments, Stream);
  });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *Config, CUfunction Function,
                          void **Arguments, void **Extra) {
  return cuLaunchKernel(Function, Config->gridDimX, Config->gridDimY,
                        Config->gridDimZ, Config->blockDimX, Config->blockDimY,
                        Config->blockDimZ, Config->sharedMemBytes,
                        Config->hStream, Arguments, Extra);
}

PER_THREAD_ALIAS(cuLaunchKernel, ptsz);
PER_THREAD_ALIAS(cuLaunchKernelEx, ptsz);
