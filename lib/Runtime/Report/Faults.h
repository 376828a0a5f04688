// Turns what kernels wrote to the fault logs into reports.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Options.h"
#include "Runtime/Report/CallSites.h"
#include "Runtime/Report/Text.h"

#include <set>

namespace gpubounds {

class FaultCollector {
public:
  FaultCollector(const Driver &Cuda, const RuntimeOptions &Options,
                 Contexts &Known, History &Past, CallSites &Sites)
      : Cuda(Cuda), Options(Options), Known(Known), Past(Past), Sites(Sites) {}

  /// Cheap enough to ask after every CUDA call.
  bool hasNews() const;
  /// Reports the faults so far. It waits for the GPU only if there are any.
  void collect();
  /// Waits for the checked kernels that are running, then collects.
  void drain();
  bool hasReported();

private:
  bool waitUntilIdle(const Context &C) const;
  std::vector<Fault> read(Context &C, bool IsIdle);
  [[noreturn]] void fail() const;

  const Driver &Cuda;
  const RuntimeOptions &Options;
  Contexts &Known;
  History &Past;
  CallSites &Sites;
  std::mutex Lock;
  std::set<std::pair<std::string, uint32_t>> ReportedLines;
};

} // namespace gpubounds
