// Memory that the driver knows, laid out as the real driver lays it out.
#pragma once

#include "Context.h"

namespace cudadouble {

enum class MemoryKind { Device, Managed, Pinned, Registered, Global, Constant };

struct Allocation {
  char *Start;
  size_t Size; ///< As requested, without rounding.
  MemoryKind Kind;
  Context *Owner;
  unsigned long long Id;

  bool onHost() const {
    return Kind == MemoryKind::Pinned || Kind == MemoryKind::Registered;
  }
};

constexpr size_t Granule = 512;
constexpr size_t DeviceBytes = size_t{32} << 30;
size_t freeDeviceBytes();

/// Allocates Device, Managed or Pinned memory.
cudaError_t allocate(void **Result, size_t Size, MemoryKind Kind, Context &C);
/// Makes known memory that something else owns.
void adopt(void *Start, size_t Size, MemoryKind Kind, Context &C);
/// Releasing Device memory accepts Managed memory too, as cudaFree does.
cudaError_t release(void *Start, MemoryKind Kind);
void releaseAll(Context &C);
const Allocation *findAllocation(const void *Address);

cudaError_t copy(void *To, const void *From, size_t Size, cudaMemcpyKind Kind);
cudaError_t fill(void *To, int Byte, size_t Size);

/// The heap behind malloc in device code, which pointer queries do not see.
void *heapAllocate(size_t Size);
bool heapRelease(void *Start);

/// Address space that costs no memory until it is touched.
char *reserve(size_t Size, int Protection);

} // namespace cudadouble
