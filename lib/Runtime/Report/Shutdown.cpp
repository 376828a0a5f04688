#include "Runtime/Report/Shutdown.h"

#include <execinfo.h>
#include <unistd.h>

namespace gpubounds {

constexpr const char *Cause =
    "this is a problem of shutdown order, not a kernel's fault: a static "
    "destructor or an exit handler ran after CUDA's own";
constexpr const char *Fix =
    "release what CUDA and its libraries gave before main returns, or never";

void ShutdownExplainer::explainCall(const char *Call,
                                    const abi::CallChain &Where) {
  if (!Reports.isNew("shutdown"))
    return;
  Report R{ReportKind::Shutdown,
           std::string(Call) + " was called after CUDA had shut down"};
  R.Facts.set("call", std::string(Call));
  R.addPlace("called", "called", Sites.describe(Sites.here(Where, 2)));
  R.Lines.insert(R.Lines.end(), {Cause, Fix});
  Reports.note(R);
}

void ShutdownExplainer::watchForCrashes(void (*Handler)(int)) {
  // A handler may not allocate. The first backtrace() does.
  CrashText =
      "==" + std::to_string(getpid()) +
      "== gpubounds shutdown: the program crashed after CUDA had shut down\n"
      "  if these frames lead into CUDA or its libraries, " +
      Cause + "\n  " + Fix + "\n";
  currentStack(1);
  struct sigaction Action = {};
  Action.sa_handler = Handler;
  Action.sa_flags = SA_ONSTACK;
  for (size_t I = 0; I < std::size(Crashes); ++I)
    sigaction(Crashes[I], &Action, &Earlier[I]);
}

void ShutdownExplainer::explainCrash(int Signal) {
  for (size_t I = 0; I < std::size(Crashes); ++I)
    sigaction(Crashes[I], &Earlier[I], nullptr);
  CUcontext Ignored;
  void *Frames[32];
  if (Cuda.cuCtxGetCurrent(&Ignored) == CUDA_ERROR_DEINITIALIZED &&
      write(STDERR_FILENO, CrashText.data(), CrashText.size()) > 0)
    backtrace_symbols_fd(Frames, backtrace(Frames, std::size(Frames)),
                         STDERR_FILENO);
  raise(Signal);
}

} // namespace gpubounds
