// The cudart calls that allocate, free, copy and fill.
#include "Memory.h"

#include "llvm/Support/MathExtras.h"

using namespace cudadouble;

extern "C" {

cudaError_t cudaMallocAsync(void **Result, size_t Size, cudaStream_t Stream) {
  return cudartCall(Stream, [&](Context &C) {
    return allocate(Result, Size, MemoryKind::Device, C);
  });
}

cudaError_t cudaMalloc(void **Result, size_t Size) {
  return cudaMallocAsync(Result, Size, nullptr);
}

cudaError_t cudaMallocPitch(void **Result, size_t *Pitch, size_t Width,
                            size_t Height) {
  *Pitch = llvm::alignTo(Width, Granule);
  return cudaMalloc(Result, llvm::SaturatingMultiply(*Pitch, Height));
}

cudaError_t cudaMallocManaged(void **Result, size_t Size, unsigned) {
  return cudartCall([&](Context &C) {
    return allocate(Result, Size, MemoryKind::Managed, C);
  });
}

cudaError_t cudaHostAlloc(void **Result, size_t Size, unsigned) {
  return cudartCall([&](Context &C) {
    return allocate(Result, Size, MemoryKind::Pinned, C);
  });
}

cudaError_t cudaMallocHost(void **Result, size_t Size) {
  return cudaHostAlloc(Result, Size, cudaHostAllocDefault);
}

cudaError_t cudaHostRegister(void *Start, size_t Size, unsigned) {
  return cudartCall([&](Context &C) {
    if (!Start || !Size)
      return cudaErrorInvalidValue;
    if (findAllocation(Start) ||
        findAllocation(static_cast<char *>(Start) + Size - 1))
      return cudaErrorHostMemoryAlreadyRegistered;
    adopt(Start, Size, MemoryKind::Registered, C);
    return cudaSuccess;
  });
}

cudaError_t cudaHostUnregister(void *Start) {
  return cudartCall([&](Context &) {
    return release(Start, MemoryKind::Registered)
               ? cudaErrorHostMemoryNotRegistered
               : cudaSuccess;
  });
}

cudaError_t cudaHostGetDevicePointer(void **Result, void *Host, unsigned) {
  return cudartCall([&](Context &) {
    const Allocation *A = findAllocation(Host);
    if (!A || !A->onHost())
      return cudaErrorInvalidValue;
    *Result = Host;
    return cudaSuccess;
  });
}

cudaError_t cudaFreeAsync(void *Start, cudaStream_t Stream) {
  return cudartCall(
      Stream, [&](Context &) { return release(Start, MemoryKind::Device); });
}

cudaError_t cudaFree(void *Start) { return cudaFreeAsync(Start, nullptr); }

cudaError_t cudaFreeHost(void *Start) {
  return cudartCall(
      [&](Context &) { return release(Start, MemoryKind::Pinned); });
}

cudaError_t cudaMemcpyAsync(void *To, const void *From, size_t Size,
                            cudaMemcpyKind Kind, cudaStream_t Stream) {
  return cudartCall(Stream,
                    [&](Context &) { return copy(To, From, Size, Kind); });
}

cudaError_t cudaMemcpy(void *To, const void *From, size_t Size,
                       cudaMemcpyKind Kind) {
  return cudaMemcpyAsync(To, From, Size, Kind, nullptr);
}

cudaError_t cudaMemsetAsync(void *To, int Byte, size_t Size,
                            cudaStream_t Stream) {
  return cudartCall(Stream, [&](Context &) { return fill(To, Byte, Size); });
}

cudaError_t cudaMemset(void *To, int Byte, size_t Size) {
  return cudaMemsetAsync(To, Byte, Size, nullptr);
}

cudaError_t cudaMemcpy2D(void *To, size_t ToPitch, const void *From,
                         size_t FromPitch, size_t Width, size_t Rows,
                         cudaMemcpyKind Kind) {
  cudaError_t Status = cudaSuccess;
  for (size_t Row = 0; Row < Rows && !Status; ++Row)
    Status = cudaMemcpy(static_cast<char *>(To) + Row * ToPitch,
                        static_cast<const char *>(From) + Row * FromPitch,
                        Width, Kind);
  return Status;
}

cudaError_t cudaMemGetInfo(size_t *Free, size_t *Total) {
  return cudartCall([&](Context &) {
    *Total = DeviceBytes;
    return give(Free, freeDeviceBytes());
  });
}

} // extern "C"

PER_THREAD_ALIAS(cudaMallocAsync, ptsz);
PER_THREAD_ALIAS(cudaFreeAsync, ptsz);
PER_THREAD_ALIAS(cudaMemcpyAsync, ptsz);
PER_THREAD_ALIAS(cudaMemsetAsync, ptsz);
PER_THREAD_ALIAS(cudaMemcpy, ptds);
PER_THREAD_ALIAS(cudaMemset, ptds);
