// Makes the program's calls that allocate, free, copy and fill, and reports the
// wrong ones.
#pragma once

#include "Runtime/Launch/LaunchStats.h"
#include "Runtime/Memory/Quarantine.h"
#include "Runtime/Report/HostText.h"
#include "Runtime/Report/Reporter.h"

namespace gpubounds {

class HostCalls {
public:
  HostCalls(const Driver &Cuda, const RuntimeOptions &Options, Contexts &Known,
            Allocations &Memory, LaunchStats &Launches, CallSites &Sites,
            Reporter &Reports)
      : Cuda(Cuda), Known(Known), Memory(Memory), Launches(Launches),
        Sites(Sites), Reports(Reports), Freed(Cuda, Options, Memory),
        Words(Memory, Sites) {}

  /// \p Pool is null if the call names none.
  int allocate(const abi::AllocateCall &Call, void *Pool);
  /// \p IsUnbounded is false too for a pool that is about to be destroyed.
  void notePool(void *Pool, bool IsUnbounded);
  int free(const abi::FreeCall &Call);
  int transfer(const abi::Call &Call, const abi::Span *Spans, size_t Count);
  /// The size that was asked for, where the driver gives \p Bytes.
  uint64_t unpadded(uint64_t Address, uint64_t Bytes);
  /// Whether the driver holds \p Address only for the quarantine.
  bool isKept(uint64_t Address);
  void beforeMemoryQuery();
  void beforeReset(Context &In, const abi::CallChain &Where);

private:
  bool mayBeBounded(void *Pool);
  void reportFree(const abi::FreeCall &Call);
  std::optional<Allocation> overrunBy(const abi::Span &S);
  bool explainFailure(const abi::Call &Call, const abi::Span &S);
  bool isNew(const abi::Call &Call);
  void report(const Report &R);

  const Driver &Cuda;
  Contexts &Known;
  Allocations &Memory;
  LaunchStats &Launches;
  CallSites &Sites;
  Reporter &Reports;
  Quarantine Freed;
  HostText Words;
  std::atomic<bool> HasReset{false};
  std::mutex PoolLock;
  std::set<void *> UnboundedPools;
};

} // namespace gpubounds
