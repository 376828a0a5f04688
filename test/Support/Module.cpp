#include "Module.h"
#include "Memory.h"

#include "llvm/Support/Allocator.h"

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <list>

namespace cudadouble {
namespace {

using Modules = std::list<LoadedModule>;

MemoryKind kindOf(const Variable &V) {
  return V.IsConstant ? MemoryKind::Constant : MemoryKind::Global;
}

void unload(LoadedModule &M) {
  for (const auto &V : M.Variables)
    release(V.second.Address, kindOf(*V.second.Info));
  M.Owner = nullptr;
}

bool within(dim3 Extent, dim3 Limit) {
  return Extent.x && Extent.y && Extent.z && Extent.x <= Limit.x &&
         Extent.y <= Limit.y && Extent.z <= Limit.z;
}

cudaError_t checkShape(const LoadedKernel &K, const Shape &S) {
  unsigned Threads = S.Block.x * S.Block.y * S.Block.z;
  if (!within(S.Grid, {0x7fffffff, 65535, 65535}) ||
      !within(S.Block, {1024, 1024, 64}) || Threads > MaxThreadsPerBlock)
    return cudaErrorInvalidConfiguration;
  if (Threads > K.Code->MaxThreads ||
      S.DynamicShared > static_cast<size_t>(K.MaxDynamicShared))
    return cudaErrorInvalidValue;
  return cudaSuccess;
}

bool tracing() {
  const char *Value = std::getenv("CUDA_DOUBLE_TRACE");
  return Value && llvm::StringRef(Value) == "1";
}

} // namespace

LoadedModule &moduleFor(const Image &I, Context &C) {
  for (LoadedModule &M : immortal<Modules>())
    if (M.Source == &I && M.Owner == &C)
      return M;
  LoadedModule &M =
      immortal<Modules>().emplace_back(LoadedModule{&I, &C, {}, {}});
  auto Lookup = linkImage(I);
  for (const Kernel &K : I.Kernels)
    M.Kernels[K.Name] = {
        &K, &M, reinterpret_cast<KernelEntry>(Lookup(K.EntrySymbol)),
        std::max(DefaultSharedBytes - static_cast<int>(K.StaticShared), 0)};
  for (const Variable &V : I.Variables) {
    auto *Address = static_cast<char *>(Lookup(V.Name));
    M.Variables[V.Name] = {Address, &V};
    adopt(Address, V.Size, kindOf(V), C);
  }
  return M;
}

void unloadModules(const Context &C) {
  for (LoadedModule &M : immortal<Modules>())
    if (M.Owner == &C)
      unload(M);
}

void unloadModules(const Image &I) {
  for (LoadedModule &M : immortal<Modules>())
    if (M.Owner && M.Source == &I)
      unload(M);
}

cudaError_t setAttribute(LoadedKernel &K, int Attribute, int Value) {
  if (Attribute == cudaFuncAttributePreferredSharedMemoryCarveout) {
    K.Carveout = Value;
    return cudaSuccess;
  }
  if (Attribute != cudaFuncAttributeMaxDynamicSharedMemorySize)
    return cudaErrorNotSupported;
  if (Value < 0 || Value + K.Code->StaticShared > MaxSharedBytes)
    return cudaErrorInvalidValue;
  K.MaxDynamicShared = Value;
  return cudaSuccess;
}

cudaError_t launch(const LoadedKernel &K, const Shape &S, void **Arguments,
                   cudaStream_t Stream) {
  const Kernel &Code = *K.Code;
  Context *C = K.Parent->Owner;
  if (!C || C != ownerOf(HandleKind::Stream, Stream))
    return cudaErrorInvalidResourceHandle;
  if (C->Sticky)
    return C->Sticky;
  if (cudaError_t Status = checkShape(K, S))
    return Status;
  if (!Arguments && !Code.Parameters.empty())
    return cudaErrorInvalidValue;
  if (!Code.Unsupported.empty()) {
    std::fprintf(stderr, "cuda-double: cannot run %s: unsupported %s\n",
                 Code.Name.c_str(), Code.Unsupported.c_str());
    // Sticky, because few programs look at the result of a launch.
    return C->Sticky = cudaErrorNotSupported;
  }
  if (isCapturing(Stream)) {
    capture(K, S, Arguments, Stream);
    return cudaSuccess;
  }
  if (tracing())
    std::fprintf(stderr, "cuda-double: launch %s\n", Code.Name.c_str());

  llvm::BumpPtrAllocator Storage;
  auto *Packed =
      static_cast<char *>(Storage.Allocate(Code.ParameterBytes, Granule));
  for (auto [Offset, Size] : Code.Parameters)
    std::memcpy(Packed + Offset, *Arguments++, Size);
  C->Sticky = runGrid(K.Entry, Packed, S);
  return cudaSuccess;
}

} // namespace cudadouble
