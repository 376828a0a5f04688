// The cudart calls that name a kernel or a variable by its host address.
#include "Memory.h"
#include "Module.h"

#include "llvm/Support/Endian.h"
#include "llvm/Support/ErrorHandling.h"

#include <cstring>
#include <list>
#include <map>

using namespace cudadouble;

namespace {

struct FatBinaryWrapper {
  int Magic, Version;
  const char *Data;
};

struct Registration {
  const Image *Source;
  std::string Name;
};

/// Two images can register one inline stub. The first that remains wins.
using Registrations = std::multimap<const void *, Registration>;

struct CallConfiguration {
  Shape Launch;
  cudaStream_t Stream;
};

// A stack, because the arguments of one launch may make another.
constexpr unsigned MaxPending = 16;
thread_local CallConfiguration Pending[MaxPending];
thread_local unsigned PendingCount;

/// Reads the container that double_clang.py writes.
llvm::StringRef bitcodeIn(const char *Data) {
  using llvm::support::endian::read64le;
  if (std::memcmp(Data, "CUDOUBLE", 8) != 0)
    llvm::reportFatalUsageError("cuda-double: build with double_clang.py");
  return {Data + read64le(Data + 8), read64le(Data + 16)};
}

void registerName(void **Handle, const void *Host, const char *Name) {
  auto Locked = lock();
  immortal<Registrations>().insert(
      {Host, {reinterpret_cast<Image *>(Handle), Name}});
}

template <class T>
T *find(const void *Host, Context &C, llvm::StringMap<T> LoadedModule::*Table) {
  auto [First, Last] = immortal<Registrations>().equal_range(Host);
  if (First == Last)
    return nullptr;
  llvm::StringMap<T> &Names = moduleFor(*First->second.Source, C).*Table;
  auto It = Names.find(First->second.Name);
  return It == Names.end() ? nullptr : &It->second;
}

template <class Fn> cudaError_t withKernel(const void *Stub, Fn Body) {
  return cudartCall([&](Context &C) {
    LoadedKernel *K = find(Stub, C, &LoadedModule::Kernels);
    return K ? Body(*K) : cudaErrorInvalidDeviceFunction;
  });
}

template <class Fn>
cudaError_t withSymbol(const void *Symbol, size_t Offset, size_t Size,
                       cudaStream_t Stream, Fn Body) {
  return cudartCall(Stream, [&](Context &C) {
    LoadedVariable *V = find(Symbol, C, &LoadedModule::Variables);
    if (!V)
      return cudaErrorInvalidSymbol;
    if (Offset > V->Info->Size || Size > V->Info->Size - Offset)
      return cudaErrorInvalidValue;
    return Body(*V);
  });
}

} // namespace

LoadedKernel *cudadouble::kernelOf(const void *Stub, Context &C) {
  return find(Stub, C, &LoadedModule::Kernels);
}

const void *cudadouble::stubOf(const LoadedKernel &K) {
  for (const auto &[Stub, R] : immortal<Registrations>())
    if (R.Source == K.Parent->Source && R.Name == K.Code->Name)
      return Stub;
  return nullptr;
}

extern "C" {

void **__cudaRegisterFatBinary(const FatBinaryWrapper *Wrapper) {
  auto Locked = lock();
  // Compile now: a first launch can come after LLVM's statics are destroyed.
  // The image is kept for good, since stale handles point into it.
  return reinterpret_cast<void **>(&immortal<std::list<Image>>().emplace_back(
      compileImage(bitcodeIn(Wrapper->Data))));
}

void __cudaRegisterFatBinaryEnd(void **) {}

void __cudaUnregisterFatBinary(void **Handle) {
  auto Locked = lock();
  auto *Source = reinterpret_cast<Image *>(Handle);
  unloadModules(*Source);
  Registrations &All = immortal<Registrations>();
  for (auto It = All.begin(); It != All.end();)
    It = It->second.Source == Source ? All.erase(It) : std::next(It);
}

int __cudaRegisterFunction(void **Handle, const void *Stub, char *,
                           const char *Name, int, uint3 *, uint3 *, dim3 *,
                           dim3 *, int *) {
  registerName(Handle, Stub, Name);
  return 0;
}

void __cudaRegisterVar(void **Handle, const void *Shadow, char *,
                       const char *Name, int, size_t, int, int) {
  registerName(Handle, Shadow, Name);
}

unsigned __cudaPushCallConfiguration(dim3 Grid, dim3 Block, size_t Shared,
                                     cudaStream_t Stream) {
  if (PendingCount == MaxPending)
    llvm::reportFatalUsageError("cuda-double: launches nest too deeply");
  Pending[PendingCount++] = {{Grid, Block, Shared}, Stream};
  return 0;
}

cudaError_t __cudaPopCallConfiguration(dim3 *Grid, dim3 *Block, size_t *Shared,
                                       cudaStream_t *Stream) {
  if (!PendingCount)
    return lastError() = cudaErrorMissingConfiguration;
  const CallConfiguration &Top = Pending[--PendingCount];
  *Grid = Top.Launch.Grid;
  *Block = Top.Launch.Block;
  *Shared = Top.Launch.DynamicShared;
  *Stream = Top.Stream;
  return cudaSuccess;
}

cudaError_t cudaLaunchKernel(const void *Stub, dim3 Grid, dim3 Block,
                             void **Arguments, size_t Shared,
                             cudaStream_t Stream) {
  return withKernel(Stub, [&](LoadedKernel &K) {
    return launch(K, {Grid, Block, Shared}, Arguments, Stream);
  });
}

// A kernel that does synchronise its grid is refused for its intrinsics.
cudaError_t cudaLaunchCooperativeKernel(const void *Stub, dim3 Grid, dim3 Block,
                                        void **Arguments, size_t Shared,
                                        cudaStream_t Stream) {
  return withKernel(Stub, [&](LoadedKernel &K) {
    return launch(K, {Grid, Block, Shared}, Arguments, Stream);
  });
}

// Launch attributes steer scheduling, and here there is only one schedule.
cudaError_t cudaLaunchKernelExC(const cudaLaunchConfig_t *Config,
                                const void *Stub, void **Arguments) {
  return withKernel(Stub, [&](LoadedKernel &K) {
    return launch(K,
                  {Config->gridDim, Config->blockDim, Config->dynamicSmemBytes},
                  Arguments, Config->stream);
  });
}

cudaError_t cudaGetFuncBySymbol(cudaFunction_t *Function, const void *Stub) {
  return withKernel(Stub, [&](LoadedKernel &K) {
    *Function = reinterpret_cast<cudaFunction_t>(&K);
    return cudaSuccess;
  });
}

cudaError_t cudaFuncGetName(const char **Name, const void *Stub) {
  return withKernel(
      Stub, [&](LoadedKernel &K) { return give(Name, K.Code->Name.c_str()); });
}

cudaError_t cudaFuncSetAttribute(const void *Stub, cudaFuncAttribute Attribute,
                                 int Value) {
  return withKernel(
      Stub, [&](LoadedKernel &K) { return setAttribute(K, Attribute, Value); });
}

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes *Result,
                                  const void *Stub) {
  return withKernel(Stub, [&](LoadedKernel &K) {
    *Result = {};
    Result->sharedSizeBytes = K.Code->StaticShared;
    Result->maxThreadsPerBlock = K.Code->MaxThreads;
    Result->maxDynamicSharedSizeBytes = K.MaxDynamicShared;
    Result->preferredShmemCarveout = K.Carveout;
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolAddress(void **Address, const void *Symbol) {
  return withSymbol(Symbol, 0, 0, nullptr, [&](LoadedVariable &V) {
    *Address = V.Address;
    return cudaSuccess;
  });
}

cudaError_t cudaGetSymbolSize(size_t *Size, const void *Symbol) {
  return withSymbol(Symbol, 0, 0, nullptr, [&](LoadedVariable &V) {
    *Size = V.Info->Size;
    return cudaSuccess;
  });
}

cudaError_t cudaMemcpyToSymbolAsync(const void *Symbol, const void *From,
                                    size_t Size, size_t Offset,
                                    cudaMemcpyKind Kind, cudaStream_t Stream) {
  return withSymbol(Symbol, Offset, Size, Stream, [&](LoadedVariable &V) {
    return copy(V.Address + Offset, From, Size, Kind);
  });
}

cudaError_t cudaMemcpyFromSymbolAsync(void *To, const void *Symbol, size_t Size,
                                      size_t Offset, cudaMemcpyKind Kind,
                                      cudaStream_t Stream) {
  return withSymbol(Symbol, Offset, Size, Stream, [&](LoadedVariable &V) {
    return copy(To, V.Address + Offset, Size, Kind);
  });
}

cudaError_t cudaMemcpyToSymbol(const void *Symbol, const void *From,
                               size_t Size, size_t Offset,
                               cudaMemcpyKind Kind) {
  return cudaMemcpyToSymbolAsync(Symbol, From, Size, Offset, Kind, nullptr);
}

cudaError_t cudaMemcpyFromSymbol(void *To, const void *Symbol, size_t Size,
                                 size_t Offset, cudaMemcpyKind Kind) {
  return cudaMemcpyFromSymbolAsync(To, Symbol, Size, Offset, Kind, nullptr);
}

} // extern "C"

PER_THREAD_ALIAS(cudaLaunchKernel, ptsz);
PER_THREAD_ALIAS(cudaLaunchCooperativeKernel, ptsz);
PER_THREAD_ALIAS(cudaLaunchKernelExC, ptsz);
PER_THREAD_ALIAS(cudaMemcpyToSymbolAsync, ptsz);
PER_THREAD_ALIAS(cudaMemcpyFromSymbolAsync, ptsz);
PER_THREAD_ALIAS(cudaMemcpyToSymbol, ptds);
PER_THREAD_ALIAS(cudaMemcpyFromSymbol, ptds);
