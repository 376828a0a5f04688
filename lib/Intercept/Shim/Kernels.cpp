// The calls that load a kernel ahead of its launch, and that size its stack.
#include "Intercept/Shim/Shim.h"

namespace __gpubounds_shim {

static int noteLoad(int Status, const void *Function, bool IsHandle = false) {
  if (Loaded && Status == 0)
    Loaded->KernelLoaded(Module, Function, IsHandle);
  return Status;
}

WRAP(cudaFuncGetAttributes, void *Attributes, const void *Function) {
  return noteLoad(cudaFuncGetAttributes(Attributes, Function), Function);
}
WRAP(cudaFuncSetAttribute, const void *Function, int Attribute, int Value) {
  int Status = cudaFuncSetAttribute(Function, Attribute, Value);
  if (Loaded)
    Loaded->SettingsChanged();
  return noteLoad(Status, Function);
}
WRAP(cudaFuncSetCacheConfig, const void *Function, int Choice) {
  return noteLoad(cudaFuncSetCacheConfig(Function, Choice), Function);
}
WRAP(cudaFuncSetSharedMemConfig, const void *Function, int Choice) {
  return noteLoad(cudaFuncSetSharedMemConfig(Function, Choice), Function);
}
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessor, int *Blocks,
     const void *Function, int Threads, U64 Shared) {
  return noteLoad(cudaOccupancyMaxActiveBlocksPerMultiprocessor(
                      Blocks, Function, Threads, Shared),
                  Function);
}
WRAP(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags, int *Blocks,
     const void *Function, int Threads, U64 Shared, U32 Flags) {
  return noteLoad(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(
                      Blocks, Function, Threads, Shared, Flags),
                  Function);
}
WRAP(cudaOccupancyAvailableDynamicSMemPerBlock, U64 *Shared,
     const void *Function, int Blocks, int Threads) {
  return noteLoad(cudaOccupancyAvailableDynamicSMemPerBlock(Shared, Function,
                                                            Blocks, Threads),
                  Function);
}
#define WRAP_CLUSTER_QUERY(Name)                                               \
  WRAP(Name, int *Answer, const void *Function, const void *Config) {          \
    return noteLoad(Name(Answer, Function, Config), Function);                 \
  }
WRAP_CLUSTER_QUERY(cudaOccupancyMaxActiveClusters)
WRAP_CLUSTER_QUERY(cudaOccupancyMaxPotentialClusterSize)

WRAP(cudaGetFuncBySymbol, void **Handle, const void *Function) {
  int Status = noteLoad(cudaGetFuncBySymbol(Handle, Function), Function);
  return Status ? Status : noteLoad(0, *Handle, true);
}
WRAP(cuModuleGetFunction, void **Handle, void *In, const char *Name) {
  int Status = cuModuleGetFunction(Handle, In, Name);
  return Status ? Status : noteLoad(0, *Handle, true);
}
WRAP(cuKernelGetFunction, void **Handle, void *Kernel) {
  int Status = cuKernelGetFunction(Handle, Kernel);
  return Status ? Status : noteLoad(0, *Handle, true);
}
WRAP(cuFuncLoad, void *Handle) {
  return noteLoad(cuFuncLoad(Handle), Handle, true);
}

constexpr int StackSize = 0;
#define WRAP_LIMITS(Prefix)                                                    \
  WRAP(Prefix##SetLimit, int Limit, U64 Bytes) {                               \
    int Status = Prefix##SetLimit(Limit, Bytes);                               \
    if (Loaded && Status == 0 && Limit == StackSize)                           \
      Loaded->StackLimitSet();                                                 \
    return Status;                                                             \
  }                                                                            \
  WRAP(Prefix##GetLimit, U64 *Bytes, int Limit) {                              \
    int Status = Prefix##GetLimit(Bytes, Limit);                               \
    if (Loaded && Status == 0 && Limit == StackSize)                           \
      Loaded->HideStack(Bytes);                                                \
    return Status;                                                             \
  }
WRAP_LIMITS(cudaDevice)
WRAP_LIMITS(cuCtx)

} // namespace __gpubounds_shim
