// Explains what goes wrong when a static destructor uses CUDA too late.
#pragma once

#include "Runtime/Report/Reporter.h"

#include <csignal>

namespace gpubounds {

class ShutdownExplainer {
public:
  ShutdownExplainer(const Driver &Cuda, CallSites &Sites, Reporter &Reports)
      : Cuda(Cuda), Sites(Sites), Reports(Reports) {}

  /// \p Call has said that CUDA is gone.
  void explainCall(const char *Call, const abi::CallChain &Where);

  /// Sends the signals of a crash to \p Handler, which is to call explainCrash.
  void watchForCrashes(void (*Handler)(int));
  /// Then the program's own handler gets the signal, or it ends the process.
  void explainCrash(int Signal);

private:
  static constexpr int Crashes[] = {SIGSEGV, SIGBUS, SIGABRT};

  const Driver &Cuda;
  CallSites &Sites;
  Reporter &Reports;
  std::string CrashText;
  struct sigaction Earlier[std::size(Crashes)] = {};
};

} // namespace gpubounds
