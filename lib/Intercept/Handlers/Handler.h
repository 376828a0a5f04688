// A handler takes a call and its arguments, and gives its status. It runs only
// while the runtime is ready.
#pragma once

#include "Intercept/Rows.h"
#include "Runtime/Runtime.h"

namespace gpubounds::handlers {

inline Runtime &runtime() { return Runtime::instance(); }

inline CUstream streamOf(const CudaCall &Call, CUstream Stream) {
  return !Stream && Call.IsPerThread ? CU_STREAM_PER_THREAD : Stream;
}

inline Dim3 dimensionsOf(dim3 Extent) { return {Extent.x, Extent.y, Extent.z}; }

/// Makes \p Call, and if it succeeds calls \p Then.
template <class Function> int after(const CudaCall &Call, Function Then) {
  int Status = Call();
  if (Status == CUDA_SUCCESS)
    Then();
  return Status;
}

template <class... Ts> int passOn(const CudaCall &Call, Ts...) {
  return Call();
}

} // namespace gpubounds::handlers
