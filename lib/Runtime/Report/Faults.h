// Turns what kernels wrote to the fault logs into reports.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/KernelText.h"
#include "Runtime/Report/Reporter.h"

namespace gpubounds {

class FaultCollector {
public:
  FaultCollector(const Driver &Cuda, const RuntimeOptions &Options,
                 Modules &Code, Contexts &Known, Allocations &Memory,
                 LaunchRecords &Past, CallSites &Sites, Reporter &Reports)
      : Cuda(Cuda), Options(Options), Code(Code), Known(Known), Memory(Memory),
        Past(Past), Sites(Sites), Reports(Reports) {}

  /// Cheap enough to ask after every CUDA call.
  bool hasNews() const;
  /// Reports the faults so far. It waits for the GPU only if there are any.
  void collect();
  /// Waits for the checked kernels that are running in \p C.
  void await(const Context &C) const;
  /// Does so for all contexts, then collects.
  void drain();

  /// Reports the faults that \p Launch, which has not started, would make.
  void foresee(const Context &In, const LaunchFacts &Launch,
               const std::vector<CertainFault> &Certain);

private:
  enum class GpuState { Idle, Busy, Unreachable };

  bool waitUntilIdle(const Context &C) const;
  GpuState waitApart(const Context &C) const;
  std::optional<Fault> resolve(Context &C, const abi::FaultRecord &Shared);
  bool isAcrossBorder(const abi::FaultRecord &R, const Allocation &Own);
  bool isOutdated(Context &C, const abi::FaultRecord &R);
  bool isHarmless(Context &C, const Fault &F);
  void passHarmless(Context &C);
  std::vector<Fault> read(Context &C, uint32_t End, bool IsIdle);

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Modules &Code;
  Contexts &Known;
  Allocations &Memory;
  LaunchRecords &Past;
  CallSites &Sites;
  Reporter &Reports;
  std::mutex Lock;
};

} // namespace gpubounds
