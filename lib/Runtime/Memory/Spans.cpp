#include "Runtime/Memory/Spans.h"

namespace gpubounds {

Span boxIn(const cudaPitchedPtr &In, cudaPos At, cudaExtent Size,
           bool IsWritten, bool IsOnDevice) {
  uint64_t Rows =
      Size.height && Size.depth ? (Size.depth - 1) * In.ysize + Size.height : 0;
  return {In.ptr, (At.z * In.ysize + At.y) * In.pitch + At.x,
          bytesIn(In.pitch, Size.width, Rows), IsWritten, IsOnDevice};
}

template <class Copy> static Spans driverSpansOf(const Copy &C) {
  cudaExtent Size{C.WidthInBytes, C.Height, C.Depth};
  auto Side = [&](CUmemorytype Type, const void *Host, CUdeviceptr Device,
                  size_t Pitch, size_t Rows, cudaPos At, bool IsWritten) {
    void *Base = Type == CU_MEMORYTYPE_HOST ? const_cast<void *>(Host)
                                            : reinterpret_cast<void *>(Device);
    return Type == CU_MEMORYTYPE_ARRAY
               ? Span{}
               : boxIn({Base, Pitch, 0, Rows}, At, Size, IsWritten,
                       Type == CU_MEMORYTYPE_DEVICE);
  };
  return {Side(C.dstMemoryType, C.dstHost, C.dstDevice, C.dstPitch, C.dstHeight,
               {C.dstXInBytes, C.dstY, C.dstZ}, true),
          Side(C.srcMemoryType, C.srcHost, C.srcDevice, C.srcPitch, C.srcHeight,
               {C.srcXInBytes, C.srcY, C.srcZ}, false)};
}

Spans spansOf(const CUDA_MEMCPY3D &Copy) { return driverSpansOf(Copy); }
Spans spansOf(const CUDA_MEMCPY3D_PEER &Copy) { return driverSpansOf(Copy); }

Spans spansOf(const CUDA_MEMCPY2D &Copy) {
  // NOLINTBEGIN(readability-identifier-naming)
  struct Slice : CUDA_MEMCPY2D {
    size_t Depth = 1, srcZ = 0, dstZ = 0, srcHeight = 0, dstHeight = 0;
  };
  // NOLINTEND(readability-identifier-naming)
  return driverSpansOf(Slice{Copy});
}

template <class Copy>
static Spans cudartSpansOf(const Copy &C, cudaMemcpyKind Kind) {
  // With an array, the sizes are in elements of a type that is not known here.
  if (C.srcArray || C.dstArray)
    return {};
  return {boxIn(C.dstPtr, C.dstPos, C.extent, true, goesToDevice(Kind)),
          boxIn(C.srcPtr, C.srcPos, C.extent, false, comesFromDevice(Kind))};
}

Spans spansOf(const cudaMemcpy3DParms &Copy) {
  return cudartSpansOf(Copy, Copy.kind);
}

Spans spansOf(const cudaMemcpy3DPeerParms &Copy) {
  return cudartSpansOf(Copy, cudaMemcpyDeviceToDevice);
}

Spans spansOf(const CUDA_MEMSET_NODE_PARAMS &Fill) {
  return {
      target(reinterpret_cast<void *>(Fill.dst),
             bytesIn(Fill.pitch, Fill.width * Fill.elementSize, Fill.height))};
}

} // namespace gpubounds
