// Makes the program's calls that allocate, free, copy and fill, and reports the
// wrong ones.
#pragma once

#include "Runtime/Launch/LaunchStats.h"
#include "Runtime/Memory/Quarantine.h"
#include "Runtime/Report/HostText.h"
#include "Runtime/Report/Reporter.h"

namespace gpubounds {

class FaultCollector;

class HostCalls {
public:
  HostCalls(const Driver &Cuda, const RuntimeOptions &Options, Contexts &Known,
            Modules &Code, Allocations &Memory, LaunchStats &Launches,
            CallSites &Sites, Reporter &Reports, FaultCollector &Faults)
      : Cuda(Cuda), Known(Known), Code(Code), Memory(Memory),
        Launches(Launches), Sites(Sites), Reports(Reports), Faults(Faults),
        Freed(Cuda, Options, Memory), Words(Memory, Sites) {}

  int allocate(const AllocateCall &Call);
  /// \p Call has been made as the program gave it.
  void allocated(const CudaCall &Call, const void *Start, uint64_t Bytes);
  /// \p IsUnbounded is false too for a pool that is about to be destroyed.
  void notePool(void *Pool, bool IsUnbounded);
  int free(const FreeCall &Call);
  int transfer(const CudaCall &Call, const Spans &Touched);
  /// Reports a copy or a fill that CUDA would let pass, and says if it did.
  bool refuses(const CudaCall &Call, const Span &S);
  /// The same for a node of the graph that \p Call launches.
  bool refusesNode(const CudaCall &Call, const Spans &Touched,
                   const NodeOrigin &Node);
  /// What \p O's pointer may reach, if the operand does not fit in that.
  std::optional<Buffer> misfit(const LibraryOperand &O);
  /// Reports it, and says whether the call is then not to be made.
  bool refuses(const CudaCall &Call, const LibraryOperand &O,
               const Buffer &Reach, const NamedPointers &All);
  /// False if \p S is not seen to be why CUDA refused the call.
  bool explainFailure(const CudaCall &Call, const Span &S);
  /// As abi::Runtime::CheckPart.
  void checkPart(const CudaCall &Call, const abi::PointerOrigin &Origin,
                 uint64_t Bytes);
  /// The size that was asked for, where the driver gives \p Bytes.
  uint64_t unpadded(uint64_t Address, uint64_t Bytes);
  /// Whether the driver holds \p Address only for the quarantine.
  bool isKept(uint64_t Address);
  void beforeMemoryQuery();
  void beforeReset(Context &In);
  void afterReset(const Context &In, const CudaCall &Call);

private:
  bool mayBeBounded(void *Pool);
  bool isWorthKeeping(const FreeCall &Call, const Allocation &A);
  void reportFree(const FreeCall &Call);
  std::optional<Allocation> overrunBy(const Span &S);
  bool fitsAt(uint64_t Start, uint64_t Bytes, LiveMemory &Live, Buffer &Found);
  bool isNew(const CudaCall &Call);
  void report(const Report &R);

  const Driver &Cuda;
  Contexts &Known;
  Modules &Code;
  Allocations &Memory;
  LaunchStats &Launches;
  CallSites &Sites;
  Reporter &Reports;
  FaultCollector &Faults;
  Quarantine Freed;
  HostText Words;
  std::atomic<bool> HasReset{false};
  std::mutex PoolLock;
  std::set<void *> UnboundedPools;
};

} // namespace gpubounds
