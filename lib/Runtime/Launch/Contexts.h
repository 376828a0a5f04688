// What the runtime keeps for each CUDA context: its fault log, and the modules
// and kernels as that context has loaded them.
#pragma once

#include "Runtime/Driver.h"
#include "Runtime/Launch/Modules.h"

#include <atomic>

namespace gpubounds {

struct LoadedModule {
  CUmodule Handle = nullptr;
  const Image *Code = nullptr; ///< Null if it cannot be checked.
  CUdeviceptr Counters = 0;
};

struct LoadedVariant {
  std::once_flag Once;
  CUfunction Handle = nullptr;
  std::atomic<uint64_t> AttributesAsOf{0};
  std::atomic<bool> HasWarned{false};
};

struct LoadedKernel {
  const Kernel *Described = nullptr;
  const LoadedModule *In = nullptr;
  std::vector<uint32_t> Buffers; ///< Numbers of objects.
  Variant IfContractHolds = Variant::Original, Otherwise = Variant::Original;
  LoadedVariant Variants[3];
  /// Of the original, which decides whether a launch is valid.
  std::atomic<int> MostThreads{0};
};

/// Never freed, so that any thread can look at the log without a lock.
class Context {
public:
  Context(const Driver &Cuda, CUcontext Handle, uint64_t Id, Context *Next)
      : Handle(Handle), Id(Id), Next(Next), Cuda(Cuda) {}

  /// Null if the kernel cannot be checked. This context must be current.
  LoadedKernel *kernel(const Module &M, const void *Function, Modules &All);
  void forget(const Module &M);
  /// The log's address on the GPU, or 0 if it cannot be had.
  CUdeviceptr mapLog();

  struct CountedSite {
    const Kernel *In;
    const Site *At;
  };
  std::optional<CountedSite> siteOf(CUdeviceptr Counter);

  CUctx_st *const Handle;
  const uint64_t Id;
  Context *const Next;
  std::atomic<const abi::FaultLog *> Log{nullptr};
  std::atomic<uint32_t> NumReported{0};
  /// Its handles are void, whether or not the driver goes on using its id.
  std::atomic<bool> WasReset{false};

private:
  LoadedModule load(const Module &M, Modules &All) const;

  const Driver &Cuda;
  std::mutex Lock;
  std::map<uint64_t, LoadedModule> BySerial;
  std::map<std::pair<uint64_t, const void *>, LoadedKernel> Kernels;
  std::once_flag LogOnce;
  CUdeviceptr LogOnDevice = 0;
};

class Contexts {
public:
  explicit Contexts(const Driver &Cuda) : Cuda(Cuda) {}

  Context &get(CUcontext Handle, uint64_t Id);
  /// The others follow through Context::Next.
  Context *first() const { return First.load(std::memory_order_acquire); }

private:
  const Driver &Cuda;
  std::mutex Lock;
  std::atomic<Context *> First{nullptr};
};

} // namespace gpubounds
