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

inline void noteImage(CUmodule Home, const void *Image) {
  runtime().afterLoad(Home, Image);
}

inline void noteImage(void *Library, const void *Image) {
  runtime().companions().noteLibrary(Library, Image);
}

template <class Handle, class... Ts>
int loadImage(const CudaCall &Call, Handle *Loaded, const void *Image, Ts...) {
  return after(Call, [&] { noteImage(*Loaded, Image); });
}

template <class Handle, class... Ts>
int loadFile(const CudaCall &Call, Handle *Loaded, const char *Path, Ts...) {
  return after(Call, [&] {
    std::ostringstream Image;
    Image << std::ifstream(Path, std::ios::binary).rdbuf();
    noteImage(*Loaded, Image.str().c_str());
  });
}

inline int takeModule(const CudaCall &Call, CUmodule *Home, void *Library) {
  return after(Call, [&] { runtime().afterModuleOf(Library, *Home); });
}

inline int unload(const CudaCall &Call, void *Handle) {
  runtime().beforeUnload(Handle);
  return Call();
}

inline int takeDumps(const CudaCall &Call, int, void *, size_t *) {
  runtime().dumps().leave();
  return Call();
}

inline int destroyContext(const CudaCall &Call, CUcontext Handle) {
  return runtime().endContext(Call, Handle);
}

inline int destroyGreen(const CudaCall &Call, void *Green) {
  CUcontext Handle = nullptr;
  const Driver &Cuda = runtime().driver();
  return Cuda.ContextOfGreen && !Cuda.ContextOfGreen(&Handle, Green)
             ? destroyContext(Call, Handle)
             : Call();
}

inline int resetPrimary(const CudaCall &Call, CUdevice Device) {
  return destroyContext(Call, runtime().driver().primaryOf(Device));
}

inline int releasePrimary(const CudaCall &Call, CUdevice Device) {
  const Driver &Cuda = runtime().driver();
  return runtime().endContext(Call, Cuda.primaryOf(Device), [&] {
    return Cuda.primaryOf(Device) != nullptr;
  });
}

/// For cudart, a thread that has no context is on the first device.
inline int resetCurrent(const CudaCall &Call) {
  const Driver &Cuda = runtime().driver();
  CUdevice Device = 0;
  CUcontext Current = nullptr;
  Cuda.cuCtxGetCurrent(&Current);
  // After a fault, the driver gives only the handle.
  CUcontext Primary = !Current || Cuda.cuCtxGetDevice(&Device) == CUDA_SUCCESS
                          ? Cuda.primaryOf(Device)
                          : nullptr;
  return destroyContext(Call, Primary ? Primary : Current);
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
