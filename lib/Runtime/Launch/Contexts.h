// What the runtime keeps for each CUDA context: its fault log, and the modules
// and kernels as that context has loaded them.
#pragma once

#include "Format/Tally.h"
#include "Runtime/Launch/Modules.h"
#include "Runtime/Launch/StackLimit.h"
#include "Runtime/Memory/LiveMemory.h"
#include "Runtime/Proofs/Proofs.h"

#include <atomic>

namespace gpubounds {

struct LoadedModule;

struct LoadedVariant {
  std::atomic<CUfunction> Handle{nullptr};
  std::atomic<uint64_t> AttributesAsOf{0};
  std::atomic<int> MostThreads{0};
  std::atomic<unsigned> NumAwaited{0};
  /// Its stack, if that is larger than the limit.
  std::atomic<size_t> LargeFrame{0};
};

struct LoadedKernel {
  const Kernel *Described = nullptr;
  const LoadedModule *In = nullptr;
  std::vector<uint32_t> Buffers; ///< Numbers of objects.
  /// By parameter, the offsets of its pointers, and their objects.
  std::vector<std::vector<std::pair<uint32_t, uint32_t>>> PointersIn;
  Variant IfContractHolds = Variant::Original, Otherwise = Variant::Original;
  /// What no variant checks.
  Loss Uncovered = Loss::None;
  /// These count the functions that it may call.
  bool UsesTable = false, UsesHeap = false, MayRecurse = false, MayWait = false;
  /// For the solver, once a launch has needed them.
  std::once_flag GoalsOnce;
  Proofs::Goal *ForContract = nullptr, *ForChecks = nullptr;
  LoadedVariant Variants[3];
  /// Of the original, which decides whether a launch is valid.
  std::atomic<CUmodule> OriginalHome{nullptr};
  std::atomic<CUfunction> Original{nullptr};
  std::atomic<int> MostThreads{0};
  std::atomic<bool> IsPreloaded{false}, OutgrowsStack{false};
  std::once_flag ToleratedOnce;
  uint64_t Tolerated = 0;

  /// How to count a launch that has run as \p Chosen.
  LaunchOutcome outcomeOf(Variant Chosen, bool HadUnknownPointer) const {
    bool IsLost = Uncovered == Loss::NotBuilt || Uncovered == Loss::Unsupported;
    return {IsLost ? Ran::Unchecked : Ran(Chosen),
            HadUnknownPointer && Uncovered == Loss::None ? Loss::Partly
                                                         : Uncovered,
            HadUnknownPointer};
  }
};

/// One translation unit's code, in a module of the driver's.
struct LoadedModule {
  CUmodule Handle = nullptr;
  const Image *Code = nullptr;
  CUdeviceptr Counters = 0;
  /// The serial of the Module that brought it, whose end the runtime sees, or
  /// 0.
  uint64_t Host = 0;
  std::map<const Kernel *, LoadedKernel> Kernels;
};

/// Never freed, so that any thread can look at the log without a lock.
class Context {
public:
  /// It describes the current context.
  Context(const Driver &Cuda, uint64_t Id, Context *Next);

  /// The kernel \p Symbol of the module \p Home, however that was loaded. Null
  /// if it has no descriptor. \p Owner may be null. This context must be
  /// current.
  LoadedKernel *kernel(CUmodule Home, std::string_view Symbol,
                       const Module *Owner, Modules &All);
  void forget(uint64_t Serial);
  /// The log's address on the GPU, or 0 if it cannot be had.
  CUdeviceptr mapLog();

  /// Streams that the program does not know, or null. The second must never
  /// be made to wait for the program's work.
  CUstream ownStream() { return stream(0); }
  CUstream copyStream() { return stream(1); }
  CUstream probeStream() { return stream(2); }
  /// 0 if it cannot be read.
  uint64_t readCounter(CUdeviceptr Address);
  /// Lets the next bad access there be recorded.
  void clearCounter(CUdeviceptr Address);
  /// Makes room in the log, whose \p Count records have all been reported.
  void clearLog(uint32_t Count);
  /// Waits for one of those streams, but only briefly: it may share its queue
  /// in the hardware with a stream that waits for the host.
  bool settle(CUstream Own);

  /// A counter stands for both the site and the object that have its number.
  struct Counted {
    const Kernel *In;
    size_t Number;
  };
  std::optional<Counted> ownerOf(CUdeviceptr Counter, const Kernel *Launched,
                                 Modules &All);

  CUcontext Handle = nullptr;
  Gpu Device;
  const uint64_t Id;
  /// Whose memory and modules it uses: a green context's primary one, or else
  /// itself.
  CUcontext Owner = nullptr;
  uint64_t OwnerId;
  Context *const Next;
  std::atomic<const abi::FaultLog *> Log{nullptr};
  std::atomic<uint32_t> NumReported{0};
  /// Its handles are void, whether or not the driver goes on using its id.
  std::atomic<bool> WasReset{false};
  StackLimit Stack;
  CUdeviceptr ProbeAt = 0; ///< For StallProbe.
  std::atomic<bool> IsGreeted{false}, IsWatched{false};

private:
  CUstream stream(size_t Index);
  bool download(void *To, CUdeviceptr From, size_t Bytes);
  CUdeviceptr countersOf(const Image &Code, CUmodule Home) const;
  const Image *ownImageOf(CUmodule Home, Modules &All);
  LoadedModule examine(CUmodule Home, std::string_view Symbol,
                       const Module *Owner, Modules &All);

  const Driver &Cuda;
  std::mutex Lock;
  std::list<LoadedModule> Loaded; ///< The newest first.
  std::once_flag LogOnce, StreamsOnce;
  CUdeviceptr LogOnDevice = 0;
  CUstream Streams[3] = {};
};

/// Makes a context current for a while, if it still exists.
class CurrentContext {
public:
  CurrentContext(const Driver &Cuda, const Context &C);
  CurrentContext(const CurrentContext &) = delete;
  ~CurrentContext();

  bool IsAlive;

private:
  const Driver &Cuda;
  RelaxedCapture Relaxed;
};

class Contexts {
public:
  explicit Contexts(const Driver &Cuda) : Cuda(Cuda) {}

  /// Null if the thread has none, or if a fault has ended it.
  Context *current();
  /// Null if a fault has ended \p Handle.
  Context *of(CUcontext Handle);
  /// The others follow through Context::Next.
  Context *first() const { return First.load(std::memory_order_acquire); }

private:
  Context *find(uint64_t Id) const;

  const Driver &Cuda;
  std::mutex Lock;
  std::atomic<Context *> First{nullptr};
};

} // namespace gpubounds
