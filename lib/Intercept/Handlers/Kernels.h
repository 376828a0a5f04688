// The calls that load and unload kernels, and that change how they may run.
#pragma once

#include "Intercept/Handlers/Handler.h"

namespace gpubounds::handlers {

template <size_t Index, class... Ts>
int loadsArgument(const CudaCall &Call, Ts... Values) {
  return after(Call, [&] {
    runtime().launcher().preload(
        {std::get<Index>(std::tie(Values...)), Call.Module, Call.Library});
  });
}

template <class... Ts>
int loadsResult(const CudaCall &Call, CUfunction *Function, Ts...) {
  return after(Call, [&] { runtime().launcher().preload({*Function}); });
}

template <class... Ts> int changesSettings(const CudaCall &Call, Ts...) {
  int Status = Call();
  runtime().settingsChanged();
  return Status;
}

inline int setAttribute(const CudaCall &Call, const void *Function, int, int) {
  int Status = changesSettings(Call);
  if (Status == CUDA_SUCCESS)
    runtime().launcher().preload({Function, Call.Module, Call.Library});
  return Status;
}

inline int unload(const CudaCall &Call, void *) {
  runtime().beforeUnload();
  return Call();
}

inline int reset(const CudaCall &Call) {
  runtime().beforeReset(*Call.Where);
  return Call();
}

// cudart gives the limits the driver's numbers.
inline int setLimit(const CudaCall &Call, int Limit, size_t) {
  int Status = Call();
  if (Status == CUDA_SUCCESS && Limit == CU_LIMIT_STACK_SIZE)
    runtime().stackLimitSet();
  return Status;
}

inline int getLimit(const CudaCall &Call, size_t *Bytes, int Limit) {
  int Status = Call();
  if (Status == CUDA_SUCCESS && Limit == CU_LIMIT_STACK_SIZE)
    *Bytes = runtime().askedStackLimit(*Bytes);
  return Status;
}

} // namespace gpubounds::handlers
