// The calls that allocate and free.
#include "Intercept/Shim/Shim.h"

extern "C" int cudaGetLastError();

namespace __gpubounds_shim {

template <class Function>
static int allocate(const char *Name, void **Pointer, U64 Bytes,
                    MemoryKind Kind, Function Make, const U64 *Pitch = nullptr,
                    int (*ClearError)() = cudaGetLastError) {
  AllocateCall Request{callOf(Name, Make), Pointer, Bytes, Kind, Pitch,
                       ClearError};
  return Loaded ? Loaded->Allocate(&Request) : Make(Bytes);
}

template <class Function>
static int release(const char *Name, void *Pointer, MemoryKind Kind,
                   void *Stream, Function Free) {
  auto Make = [&](U64 Chosen) {
    return Free(reinterpret_cast<void *>(Chosen));
  };
  FreeCall Request{callOf(Name, Make), Pointer, Kind, Stream};
  return Loaded ? Loaded->Free(&Request) : Free(Pointer);
}

#define WRAP_STREAM_CALLS(Suffix, IsPerThread)                                 \
  WRAP(cudaMallocAsync##Suffix, void **Pointer, U64 Bytes, void *Stream) {     \
    return allocate("cudaMallocAsync", Pointer, Bytes, MemoryKind::Pool,       \
                    [&](U64 Size) {                                            \
                      return cudaMallocAsync##Suffix(Pointer, Size, Stream);   \
                    });                                                        \
  }                                                                            \
  WRAP(cudaMallocFromPoolAsync##Suffix, void **Pointer, U64 Bytes, void *Pool, \
       void *Stream) {                                                         \
    auto Make = [&](U64 Size) {                                                \
      return cudaMallocFromPoolAsync##Suffix(Pointer, Size, Pool, Stream);     \
    };                                                                         \
    AllocateCall Request{callOf("cudaMallocFromPoolAsync", Make),              \
                         Pointer,                                              \
                         Bytes,                                                \
                         MemoryKind::Pool,                                     \
                         nullptr,                                              \
                         cudaGetLastError};                                    \
    return Loaded ? Loaded->AllocateFromPool(&Request, Pool) : Make(Bytes);    \
  }                                                                            \
  WRAP(cudaFreeAsync##Suffix, void *Pointer, void *Stream) {                   \
    return release("cudaFreeAsync", Pointer, MemoryKind::Pool,                 \
                   streamOf(Stream, IsPerThread), [&](void *Chosen) {          \
                     return cudaFreeAsync##Suffix(Chosen, Stream);             \
                   });                                                         \
  }

WRAP_STREAM_CALLS(, false)
WRAP_STREAM_CALLS(_ptsz, true)

WRAP(cudaMalloc, void **Pointer, U64 Bytes) {
  return allocate("cudaMalloc", Pointer, Bytes, MemoryKind::Device,
                  [&](U64 Size) { return cudaMalloc(Pointer, Size); });
}
WRAP(cuMemAlloc_v2, void **Pointer, U64 Bytes) {
  return allocate(
      "cuMemAlloc", Pointer, Bytes, MemoryKind::Device,
      [&](U64 Size) { return cuMemAlloc_v2(Pointer, Size); }, nullptr, nullptr);
}
WRAP(cudaMallocManaged, void **Pointer, U64 Bytes, U32 Flags) {
  return allocate(
      "cudaMallocManaged", Pointer, Bytes, MemoryKind::Managed,
      [&](U64 Size) { return cudaMallocManaged(Pointer, Size, Flags); });
}
WRAP(cudaMallocHost, void **Pointer, U64 Bytes) {
  return allocate("cudaMallocHost", Pointer, Bytes, MemoryKind::Pinned,
                  [&](U64 Size) { return cudaMallocHost(Pointer, Size); });
}
WRAP(cudaHostAlloc, void **Pointer, U64 Bytes, U32 Flags) {
  return allocate(
      "cudaHostAlloc", Pointer, Bytes, MemoryKind::Pinned,
      [&](U64 Size) { return cudaHostAlloc(Pointer, Size, Flags); });
}
WRAP(cudaMallocPitch, void **Pointer, U64 *Pitch, U64 Width, U64 Height) {
  return allocate(
      "cudaMallocPitch", Pointer, Height, MemoryKind::Pitched,
      [&](U64) { return cudaMallocPitch(Pointer, Pitch, Width, Height); },
      Pitch);
}

WRAP(cudaFree, void *Pointer) {
  return release("cudaFree", Pointer, MemoryKind::Device, nullptr, cudaFree);
}
WRAP(cuMemFree_v2, void *Pointer) {
  return release("cuMemFree", Pointer, MemoryKind::Device, nullptr,
                 cuMemFree_v2);
}
WRAP(cudaFreeHost, void *Pointer) {
  return release("cudaFreeHost", Pointer, MemoryKind::Pinned, nullptr,
                 cudaFreeHost);
}

extern "C" void __gpubounds_region_add(const void *Start, U64 Bytes,
                                       const char *Name) {
  if (Loaded)
    Loaded->AddRegion(Start, Bytes, Name, chain());
}
extern "C" void __gpubounds_region_remove(const void *Start) {
  if (Loaded)
    Loaded->RemoveRegion(Start, chain());
}
extern "C" void __gpubounds_cub_allocated(int Status, void **Pointer,
                                          U64 Bytes) {
  if (Status == 0)
    __gpubounds_region_add(*Pointer, Bytes, "block of CachingDeviceAllocator");
}

// A program may go on to use all of the size that it is told.
static int hidePadding(int Status, U64 Address, void *Bytes) {
  if (Loaded && Status == 0 && Bytes)
    Loaded->HidePadding(Address, static_cast<U64 *>(Bytes));
  return Status;
}
/// To the program, freed memory is as unknown as an address near null.
static U64 hideKept(U64 Address) {
  return Loaded && Loaded->IsKept(Address) ? NullPage - 1 : Address;
}
WRAP(cudaPointerGetAttributes, void *Attributes, const void *Pointer) {
  return cudaPointerGetAttributes(
      Attributes, reinterpret_cast<void *>(hideKept(U64(Pointer))));
}
constexpr int RangeSize = 12;
WRAP(cuMemGetAddressRange_v2, U64 *Start, U64 *Bytes, U64 Address) {
  return hidePadding(cuMemGetAddressRange_v2(Start, Bytes, hideKept(Address)),
                     Address, Bytes);
}
WRAP(cuPointerGetAttribute, void *Value, int Attribute, U64 Address) {
  return hidePadding(cuPointerGetAttribute(Value, Attribute, hideKept(Address)),
                     Address, Attribute == RangeSize ? Value : nullptr);
}
WRAP(cuPointerGetAttributes, U32 Count, int *Attributes, void **Values,
     U64 Address) {
  int Status =
      cuPointerGetAttributes(Count, Attributes, Values, hideKept(Address));
  for (U32 I = 0; Status == 0 && I < Count; ++I)
    if (Attributes[I] == RangeSize)
      hidePadding(0, Address, Values[I]);
  return Status;
}

static void noteQuery() {
  if (Loaded)
    Loaded->BeforeMemoryQuery();
}
WRAP(cudaMemGetInfo, U64 *Free, U64 *Total) {
  noteQuery();
  return cudaMemGetInfo(Free, Total);
}
WRAP(cuMemGetInfo_v2, U64 *Free, U64 *Total) {
  noteQuery();
  return cuMemGetInfo_v2(Free, Total);
}
WRAP(cudaMemPoolGetAttribute, void *Pool, int Attribute, void *Value) {
  noteQuery();
  return cudaMemPoolGetAttribute(Pool, Attribute, Value);
}
WRAP(cudaMemPoolTrimTo, void *Pool, U64 Bytes) {
  noteQuery();
  return cudaMemPoolTrimTo(Pool, Bytes);
}

/// Laid out as the start of cudaMemPoolProps.
struct PoolProperties {
  U64 Kinds, Location, Security, MostBytes;
};
WRAP(cudaMemPoolCreate, void **Pool, const PoolProperties *Properties) {
  int Status = cudaMemPoolCreate(Pool, Properties);
  if (Loaded && Status == 0)
    Loaded->PoolChanged(*Pool, !Properties->MostBytes);
  return Status;
}
WRAP(cudaMemPoolDestroy, void *Pool) {
  noteQuery();
  if (Loaded)
    Loaded->PoolChanged(Pool, false);
  return cudaMemPoolDestroy(Pool);
}

} // namespace __gpubounds_shim
