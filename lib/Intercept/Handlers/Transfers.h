// The calls that copy and fill. Each may have a stream as its last argument.
#pragma once

#include "Intercept/Handlers/Handler.h"

namespace gpubounds::handlers {

inline Span target(const void *Base, uint64_t Bytes,
                   cudaMemcpyKind Kind = cudaMemcpyDeviceToDevice,
                   uint64_t Offset = 0) {
  return {Base, Offset, Bytes, true,
          Kind == cudaMemcpyHostToDevice || Kind == cudaMemcpyDeviceToDevice};
}

inline Span source(const void *Base, uint64_t Bytes,
                   cudaMemcpyKind Kind = cudaMemcpyDeviceToDevice,
                   uint64_t Offset = 0) {
  return {Base, Offset, Bytes, false,
          Kind == cudaMemcpyDeviceToHost || Kind == cudaMemcpyDeviceToDevice};
}

/// The last row ends at its width.
inline uint64_t bytesIn(uint64_t Pitch, uint64_t Width, uint64_t Rows) {
  return Width && Rows ? (Rows - 1) * Pitch + Width : 0;
}

inline uint64_t bytesIn(const cudaPitchedPtr &In, cudaExtent Size) {
  return Size.height && Size.depth
             ? bytesIn(In.pitch, Size.width,
                       (Size.depth - 1) * In.ysize + Size.height)
             : 0;
}

inline uint64_t offsetIn(const cudaPitchedPtr &In, cudaPos At) {
  return (At.z * In.ysize + At.y) * In.pitch + At.x;
}

inline int transfer(const CudaCall &Call, std::initializer_list<Span> Spans) {
  return runtime().hostCalls().transfer(Call, Spans);
}

template <class... Stream>
int copy(const CudaCall &Call, void *To, const void *From, size_t Bytes,
         cudaMemcpyKind Kind, Stream...) {
  auto Copy = [&] {
    return transfer(Call, {target(To, Bytes, Kind), source(From, Bytes, Kind)});
  };
  return !sizeof...(Stream) && Kind == cudaMemcpyDeviceToHost && Bytes
             ? runtime().synchronise(Copy, uintptr_t(streamOf(Call, nullptr)))
             : Copy();
}

inline int copyToPeer(const CudaCall &Call, void *To, int, const void *From,
                      int, size_t Bytes, CUstream = nullptr) {
  return transfer(Call, {target(To, Bytes), source(From, Bytes)});
}

inline int copyRows(const CudaCall &Call, void *To, size_t ToPitch,
                    const void *From, size_t FromPitch, size_t Width,
                    size_t Rows, cudaMemcpyKind Kind, CUstream = nullptr) {
  return transfer(Call, {target(To, bytesIn(ToPitch, Width, Rows), Kind),
                         source(From, bytesIn(FromPitch, Width, Rows), Kind)});
}

inline int copyBox(const CudaCall &Call, const cudaMemcpy3DParms *C,
                   CUstream = nullptr) {
  // With an array, the sizes are in elements of a type that is not known here.
  if (!C || C->srcArray || C->dstArray)
    return Call();
  const cudaPitchedPtr &To = C->dstPtr, &From = C->srcPtr;
  return transfer(Call, {target(To.ptr, bytesIn(To, C->extent), C->kind,
                                offsetIn(To, C->dstPos)),
                         source(From.ptr, bytesIn(From, C->extent), C->kind,
                                offsetIn(From, C->srcPos))});
}

/// A symbol has no padding, so CUDA itself refuses to overrun it. Only then is
/// its address worth asking for.
inline int transferSymbol(const CudaCall &Call, Span Symbol, Span Other) {
  int Status = transfer(Call, {Other});
  if (void *Address = nullptr;
      Status == CUDA_ERROR_INVALID_VALUE &&
      !Call.Library->GetAddress(&Address, Symbol.Base)) {
    Symbol.Base = Address;
    runtime().hostCalls().explainFailure(Call, Symbol);
  }
  return Status;
}

inline int copyToSymbol(const CudaCall &Call, const void *Symbol,
                        const void *From, size_t Bytes, size_t Offset,
                        cudaMemcpyKind Kind, CUstream = nullptr) {
  return transferSymbol(Call, target(Symbol, Bytes, Kind, Offset),
                        source(From, Bytes, Kind));
}

inline int copyFromSymbol(const CudaCall &Call, void *To, const void *Symbol,
                          size_t Bytes, size_t Offset, cudaMemcpyKind Kind,
                          CUstream = nullptr) {
  return transferSymbol(Call, source(Symbol, Bytes, Kind, Offset),
                        target(To, Bytes, Kind));
}

inline int fill(const CudaCall &Call, void *To, int, size_t Bytes,
                CUstream = nullptr) {
  return transfer(Call, {target(To, Bytes)});
}

inline int fillRows(const CudaCall &Call, void *To, size_t Pitch, int,
                    size_t Width, size_t Rows, CUstream = nullptr) {
  return transfer(Call, {target(To, bytesIn(Pitch, Width, Rows))});
}

inline int fillBox(const CudaCall &Call, cudaPitchedPtr To, int,
                   cudaExtent Size, CUstream = nullptr) {
  return transfer(Call, {target(To.ptr, bytesIn(To, Size))});
}

} // namespace gpubounds::handlers
