// Images loaded into contexts, and the launch of their kernels.
#pragma once

#include "Image.h"
#include "Threads.h"

#include "llvm/ADT/StringMap.h"

namespace cudadouble {

struct LoadedModule;

/// What a CUfunction points to.
struct LoadedKernel {
  const Kernel *Code;
  LoadedModule *Parent;
  KernelEntry Entry;
  int MaxDynamicShared;
  int Carveout = -1; ///< A hint, which is only read back.
};

struct LoadedVariable {
  char *Address;
  const Variable *Info;
};

/// What a CUmodule points to. Never freed, so that a stale handle is an error
/// and not a crash.
struct LoadedModule {
  const Image *Source;
  Context *Owner; ///< Null once unloaded.
  llvm::StringMap<LoadedKernel> Kernels;
  llvm::StringMap<LoadedVariable> Variables;
};

/// Loads the image on its first use in the context.
LoadedModule &moduleFor(const Image &I, Context &C);
void unloadModules(const Context &C);
void unloadModules(const Image &I);

cudaError_t setAttribute(LoadedKernel &K, int Attribute, int Value);

/// A fault is not returned: as on a GPU, later calls find it.
cudaError_t launch(const LoadedKernel &K, const Shape &S, void **Arguments,
                   cudaStream_t Stream);

/// Null if no image has registered \p Stub.
LoadedKernel *kernelOf(const void *Stub, Context &C);
const void *stubOf(const LoadedKernel &K);

// Implemented by Graphs.cpp.
bool isCapturing(cudaStream_t Stream);
void capture(const LoadedKernel &K, const Shape &S, void **Arguments,
             cudaStream_t Stream);

} // namespace cudadouble
