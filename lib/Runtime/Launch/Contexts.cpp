#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <sys/mman.h>

namespace gpubounds {

Context *Contexts::find(uint64_t Id) const {
  Context *C = first();
  while (C && (C->Id != Id || C->WasReset))
    C = C->Next;
  return C;
}

Context *Contexts::current() {
  unsigned long long Id = 0;
  if (Cuda.cuCtxGetId(nullptr, &Id) != CUDA_SUCCESS)
    return nullptr;
  if (Context *Found = find(Id))
    return Found;
  std::lock_guard Locked(Lock);
  if (!find(Id))
    First.store(new Context(Cuda, Id, first()), std::memory_order_release);
  return find(Id);
}

Context *Contexts::of(CUcontext Handle) {
  unsigned long long Id = 0;
  CUresult Status = Cuda.cuCtxGetId(Handle, &Id);
  // A green context's handle is refused until it has been converted once.
  if (Status == CUDA_ERROR_INVALID_CONTEXT && Cuda.ContextOfGreen &&
      Cuda.ContextOfGreen(&Handle, Handle) == CUDA_SUCCESS)
    Status = Cuda.cuCtxGetId(Handle, &Id);
  if (Status != CUDA_SUCCESS)
    return nullptr;
  if (Context *Found = find(Id))
    return Found;
  PushedContext Pushed(Cuda, Handle);
  return current();
}

CurrentContext::CurrentContext(const Driver &Cuda, const Context &C)
    : Cuda(Cuda), Relaxed(Cuda) {
  unsigned long long Id = 0;
  IsAlive = !C.WasReset && Cuda.cuCtxGetId(C.Handle, &Id) == CUDA_SUCCESS &&
            Id == C.Id && Cuda.cuCtxPushCurrent(C.Handle) == CUDA_SUCCESS;
}

CurrentContext::~CurrentContext() {
  CUcontext Ignored;
  if (IsAlive)
    Cuda.cuCtxPopCurrent(&Ignored);
}

Context::Context(const Driver &Cuda, uint64_t Id, Context *Next)
    : Id(Id), OwnerId(Id), Next(Next), Stack(Cuda), Cuda(Cuda) {
  int Reaches = 1;
  Cuda.cuCtxGetCurrent(&Handle);
  void *Green = nullptr;
  if (unsigned long long Primary = 0;
      Cuda.StreamOwner &&
      Cuda.StreamOwner(CU_STREAM_LEGACY, &Owner, &Green) == CUDA_SUCCESS &&
      Green && Cuda.cuCtxGetId(Owner, &Primary) == CUDA_SUCCESS)
    OwnerId = Primary;
  else
    Owner = Handle;
  Cuda.cuCtxGetDevice(&Device.Ordinal);
  Cuda.cuDeviceGetAttribute(
      &Reaches, CU_DEVICE_ATTRIBUTE_PAGEABLE_MEMORY_ACCESS, Device.Ordinal);
  Cuda.cuDeviceGetAttribute(&Device.NumProcessors,
                            CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                            Device.Ordinal);
  Device.ReachesPageableMemory = Reaches;
}

CUdeviceptr Context::mapLog() {
  if (Log.load(std::memory_order_acquire))
    return LogOnDevice;
  std::call_once(LogOnce, [this] {
    // Memory from cuMemHostAlloc would vanish in a reset that we do not see.
    void *Memory = mmap(nullptr, sizeof(abi::FaultLog), PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    RelaxedCapture Relaxed(Cuda);
    CUresult Status =
        Memory == MAP_FAILED
            ? CUDA_ERROR_OUT_OF_MEMORY
            : Cuda.cuMemHostRegister(Memory, sizeof(abi::FaultLog),
                                     CU_MEMHOSTREGISTER_DEVICEMAP);
    if (Status == CUDA_SUCCESS)
      Status = Cuda.cuMemHostGetDevicePointer(&LogOnDevice, Memory, 0);
    if (Status == CUDA_SUCCESS)
      Log.store(static_cast<abi::FaultLog *>(Memory),
                std::memory_order_release);
    else
      warn(std::string("kernels run unchecked, as no memory could be pinned "
                       "for reports: ") +
           Cuda.errorName(Status));
  });
  return LogOnDevice;
}

CUstream Context::stream(size_t Index) {
  std::call_once(StreamsOnce, [this] {
    RelaxedCapture Relaxed(Cuda);
    for (CUstream &Stream : Streams)
      Cuda.cuStreamCreate(&Stream, CU_STREAM_NON_BLOCKING);
  });
  return Streams[Index];
}

bool Context::download(void *To, CUdeviceptr From, size_t Bytes) {
  return copyStream() &&
         Cuda.cuMemcpyDtoHAsync(To, From, Bytes, copyStream()) ==
             CUDA_SUCCESS &&
         Cuda.cuStreamSynchronize(copyStream()) == CUDA_SUCCESS;
}

uint64_t Context::readCounter(CUdeviceptr Address) {
  uint64_t Count = 0;
  return download(&Count, Address, sizeof Count) ? Count : 0;
}

void Context::clearCounter(CUdeviceptr Address) {
  uint64_t Zero = 0;
  if (copyStream() && Cuda.cuMemcpyHtoDAsync(Address, &Zero, sizeof Zero,
                                             copyStream()) == CUDA_SUCCESS)
    settle(copyStream());
}

void Context::clearLog(uint32_t Count) {
  auto *Own = const_cast<abi::FaultLog *>(Log.load());
  std::fill_n(Own->Records, Count, abi::FaultRecord{});
  if (__atomic_compare_exchange_n(&Own->Count, &Count, 0, false,
                                  __ATOMIC_SEQ_CST, __ATOMIC_SEQ_CST))
    NumReported = 0;
}

bool Context::settle(CUstream Own) {
  constexpr int Milliseconds = 50;
  // Freed memory is given back only at a synchronisation.
  return Own && Cuda.await(Own, Milliseconds) &&
         Cuda.cuStreamSynchronize(Own) == CUDA_SUCCESS;
}

} // namespace gpubounds
