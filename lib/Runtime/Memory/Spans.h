// What copies and fills touch, by the structs that describe them.
#pragma once

#include "Runtime/Requests.h"

#include <cuda.h>
#include <driver_types.h>

namespace gpubounds {

inline Span target(const void *Base, uint64_t Bytes, bool IsOnDevice = true,
                   uint64_t Offset = 0) {
  return {Base, Offset, Bytes, true, IsOnDevice};
}

inline Span source(const void *Base, uint64_t Bytes, bool IsOnDevice = true,
                   uint64_t Offset = 0) {
  return {Base, Offset, Bytes, false, IsOnDevice};
}

inline bool goesToDevice(cudaMemcpyKind Kind) {
  return Kind == cudaMemcpyHostToDevice || Kind == cudaMemcpyDeviceToDevice;
}

inline bool comesFromDevice(cudaMemcpyKind Kind) {
  return Kind == cudaMemcpyDeviceToHost || Kind == cudaMemcpyDeviceToDevice;
}

/// The last row ends at its width.
inline uint64_t bytesIn(uint64_t Pitch, uint64_t Width, uint64_t Rows) {
  return Width && Rows ? (Rows - 1) * Pitch + Width : 0;
}

/// A box in \p In, whose ysize counts the rows of a slice.
Span boxIn(const cudaPitchedPtr &In, cudaPos At, cudaExtent Size,
           bool IsWritten, bool IsOnDevice);

Spans spansOf(const CUDA_MEMCPY2D &Copy);
Spans spansOf(const CUDA_MEMCPY3D &Copy);
Spans spansOf(const CUDA_MEMCPY3D_PEER &Copy);
Spans spansOf(const cudaMemcpy3DParms &Copy);
Spans spansOf(const cudaMemcpy3DPeerParms &Copy);
Spans spansOf(const CUDA_MEMSET_NODE_PARAMS &Fill);

} // namespace gpubounds
