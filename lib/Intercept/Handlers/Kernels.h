// The calls that load and unload kernels, and that change how they may run.
#pragma once

#include "Intercept/Handlers/Handler.h"

#include <fstream>
#include <sstream>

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

template <class... Ts>
int loadImage(const CudaCall &Call, CUmodule *Home, const void *Image, Ts...) {
  return after(Call, [&] { runtime().afterLoad(*Home, Image); });
}

inline int loadFile(const CudaCall &Call, CUmodule *Home, const char *Path) {
  return after(Call, [&] {
    std::ostringstream Image;
    Image << std::ifstream(Path, std::ios::binary).rdbuf();
    runtime().afterLoad(*Home, Image.str().c_str());
  });
}

inline int unload(const CudaCall &Call, void *Handle) {
  runtime().beforeUnload(Handle);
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
