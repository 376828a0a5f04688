// The calls that copy and fill. Each may have a stream as its last argument.
#pragma once

#include "Intercept/Handlers/Handler.h"
#include "Runtime/Memory/Spans.h"

namespace gpubounds::handlers {

inline int transfer(const CudaCall &Call, const Spans &Touched) {
  return runtime().hostCalls().transfer(Call, Touched);
}

inline int transfer(const CudaCall &Call, const Spans &Touched,
                    CUstream Stream) {
  int Status = transfer(Call, Touched);
  if (Status == CUDA_SUCCESS)
    runtime().afterTransfer(Call, streamOf(Call, Stream));
  return Status;
}

template <class... Stream>
int copy(const CudaCall &Call, void *To, const void *From, size_t Bytes,
         cudaMemcpyKind Kind, Stream... In) {
  auto Copy = [&] {
    return transfer(Call,
                    {target(To, Bytes, goesToDevice(Kind)),
                     source(From, Bytes, comesFromDevice(Kind))},
                    In...);
  };
  return !sizeof...(Stream) && Kind == cudaMemcpyDeviceToHost && Bytes
             ? runtime().synchronise(Copy, uintptr_t(streamOf(Call, nullptr)))
             : Copy();
}

template <cudaMemcpyKind Kind, class... Stream>
int copyAs(const CudaCall &Call, void *To, const void *From, size_t Bytes,
           Stream... In) {
  return copy(Call, To, From, Bytes, Kind, In...);
}

template <class Device, class... Stream>
int copyToPeer(const CudaCall &Call, void *To, Device, const void *From, Device,
               size_t Bytes, Stream... In) {
  return transfer(Call, {target(To, Bytes), source(From, Bytes)}, In...);
}

template <class... Stream>
int copyToArray(const CudaCall &Call, CUarray, size_t, const void *From,
                size_t Bytes, Stream... In) {
  return transfer(Call, {source(From, Bytes, false)}, In...);
}

template <class... Stream>
int copyFromArray(const CudaCall &Call, void *To, CUarray, size_t, size_t Bytes,
                  Stream... In) {
  return transfer(Call, {target(To, Bytes, false)}, In...);
}

template <class... Stream>
int copyRows(const CudaCall &Call, void *To, size_t ToPitch, const void *From,
             size_t FromPitch, size_t Width, size_t Rows, cudaMemcpyKind Kind,
             Stream... In) {
  return transfer(
      Call,
      {target(To, bytesIn(ToPitch, Width, Rows), goesToDevice(Kind)),
       source(From, bytesIn(FromPitch, Width, Rows), comesFromDevice(Kind))},
      In...);
}

template <class Params, class... Stream>
int copyBox(const CudaCall &Call, const Params *Copy, Stream... In) {
  return Copy ? transfer(Call, spansOf(*Copy), In...) : Call();
}

template <class... Ts>
int copyMany(const CudaCall &Call, void **To, void **From, size_t *Bytes,
             size_t Count, Ts...) {
  for (size_t I = 0; To && From && Bytes && I < Count; ++I)
    for (Span S : {target(To[I], Bytes[I]), source(From[I], Bytes[I])})
      if (runtime().hostCalls().refuses(Call, S))
        return CUDA_ERROR_INVALID_VALUE;
  return Call();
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
  return transferSymbol(Call, target(Symbol, Bytes, goesToDevice(Kind), Offset),
                        source(From, Bytes, comesFromDevice(Kind)));
}

inline int copyFromSymbol(const CudaCall &Call, void *To, const void *Symbol,
                          size_t Bytes, size_t Offset, cudaMemcpyKind Kind,
                          CUstream = nullptr) {
  return transferSymbol(Call,
                        source(Symbol, Bytes, comesFromDevice(Kind), Offset),
                        target(To, Bytes, goesToDevice(Kind)));
}

template <size_t Unit, class... Stream>
int fill(const CudaCall &Call, void *To, unsigned, size_t Count, Stream... In) {
  return transfer(Call, {target(To, Count * Unit)}, In...);
}

template <size_t Unit, class... Stream>
int fillRows(const CudaCall &Call, void *To, size_t Pitch, unsigned,
             size_t Width, size_t Rows, Stream... In) {
  return transfer(Call, {target(To, bytesIn(Pitch, Width * Unit, Rows))},
                  In...);
}

template <class... Stream>
int fillBox(const CudaCall &Call, cudaPitchedPtr To, int, cudaExtent Size,
            Stream... In) {
  return transfer(Call, {boxIn(To, {}, Size, true, true)}, In...);
}

} // namespace gpubounds::handlers
