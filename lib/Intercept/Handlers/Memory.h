// The calls that allocate, free and ask about memory.
#pragma once

#include "Intercept/Handlers/Handler.h"

namespace gpubounds::handlers {

inline HostCalls &memory() { return runtime().hostCalls(); }

template <MemoryKind Kind, class... Ts>
int allocate(const CudaCall &Call, void **Pointer, size_t Bytes, Ts...) {
  return memory().allocate({Call, Pointer, Bytes, Kind});
}

template <class... Ts>
int allocateRows(const CudaCall &Call, void **Pointer, size_t *Pitch,
                 size_t Width, size_t Rows, Ts...) {
  return Pitch ? memory().allocate({Call, Pointer, Rows, MemoryKind::Pitched,
                                    Pitch, nullptr, Width, /*SizeIndex=*/3})
               : Call();
}

/// Its sizes come back to the program, so it has no padding.
inline int allocateBox(const CudaCall &Call, cudaPitchedPtr *Box,
                       cudaExtent Size) {
  return after(Call, [&] {
    memory().allocated(Call, Box->ptr, Box->pitch * Size.height * Size.depth);
  });
}

template <class... Ts>
int map(const CudaCall &Call, uint64_t Start, size_t Bytes, Ts...) {
  return after(Call, [&] {
    runtime().allocations().addMapping(Start, Bytes,
                                       runtime().sites().here(*Call.Where));
  });
}

template <class Handle>
int openShared(const CudaCall &Call, CUdeviceptr *Start, Handle, unsigned) {
  return after(Call, [&] {
    runtime().allocations().addMapping(*Start, 0,
                                       runtime().sites().here(*Call.Where));
  });
}

inline int unmap(const CudaCall &Call, uint64_t Start, size_t Bytes = 1) {
  runtime().allocations().regions().beforeFree();
  return after(Call, [&] {
    runtime().allocations().removeMappings(Start, Bytes, Call.Name,
                                           runtime().sites().here(*Call.Where));
  });
}

inline int endReservation(const CudaCall &Call, uint64_t Start, size_t Bytes) {
  return after(Call,
               [&] { runtime().allocations().endReservation(Start, Bytes); });
}

inline int allocateFromPool(const CudaCall &Call, void **Pointer, size_t Bytes,
                            void *Pool, CUstream) {
  return memory().allocate(
      {Call, Pointer, Bytes, MemoryKind::Pool, nullptr, Pool});
}

template <MemoryKind Kind> int release(const CudaCall &Call, void *Pointer) {
  return memory().free({Call, uintptr_t(Pointer), Kind});
}

inline int releaseInStream(const CudaCall &Call, void *Pointer,
                           CUstream Stream) {
  return memory().free(
      {Call, uintptr_t(Pointer), MemoryKind::Pool, streamOf(Call, Stream)});
}

/// To the program, freed memory is as unknown as an address near null. And it
/// may go on to use all of the size that it is told.
inline int describe(const CudaCall &Call, unsigned Index, uint64_t Address,
                    void *Size) {
  int Status =
      Call.with(Index, memory().isKept(Address) ? abi::NullPage - 1 : Address);
  if (auto *Bytes = static_cast<size_t *>(Size);
      Bytes && Status == CUDA_SUCCESS)
    *Bytes = memory().unpadded(Address, *Bytes);
  return Status;
}

inline int describePointer(const CudaCall &Call, void *, const void *Pointer) {
  return describe(Call, 1, uintptr_t(Pointer), nullptr);
}

inline int describeRange(const CudaCall &Call, CUdeviceptr *, size_t *Bytes,
                         CUdeviceptr Address) {
  return describe(Call, 2, Address, Bytes);
}

inline int describeOne(const CudaCall &Call, void *Value, int Attribute,
                       CUdeviceptr Address) {
  return describe(Call, 2, Address,
                  Attribute == CU_POINTER_ATTRIBUTE_RANGE_SIZE ? Value
                                                               : nullptr);
}

inline int describeMany(const CudaCall &Call, unsigned Count, int *Attributes,
                        void **Values, CUdeviceptr Address) {
  int Status = describe(Call, 3, Address, nullptr);
  for (unsigned I = 0; Status == CUDA_SUCCESS && I < Count; ++I)
    if (auto *Bytes = static_cast<size_t *>(Values[I]);
        Bytes && Attributes[I] == CU_POINTER_ATTRIBUTE_RANGE_SIZE)
      *Bytes = memory().unpadded(Address, *Bytes);
  return Status;
}

/// The driver takes only a managed allocation's whole size, or 0 for that.
inline int attach(const CudaCall &Call, CUstream, uint64_t Address,
                  size_t Bytes, unsigned) {
  return Bytes && memory().unpadded(Address, 0) == Bytes ? Call.with(2, 0)
                                                         : Call();
}

template <class... Ts> int countsMemory(const CudaCall &Call, Ts...) {
  memory().beforeMemoryQuery();
  return Call();
}

/// The driver's properties have the same layout.
inline int createPool(const CudaCall &Call, void **Pool,
                      const cudaMemPoolProps *Properties) {
  return after(Call, [&] { memory().notePool(*Pool, !Properties->maxSize); });
}

inline int destroyPool(const CudaCall &Call, void *Pool) {
  memory().notePool(Pool, false);
  return countsMemory(Call);
}

} // namespace gpubounds::handlers
