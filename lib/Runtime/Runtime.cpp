#include "Runtime/Runtime.h"
#include "Runtime/Report/Output.h"

#include <csignal>
#include <cstdlib>
#include <thread>

namespace gpubounds {

Runtime &Runtime::instance() {
  static auto *Only = new Runtime;
  return *Only;
}

Runtime::Runtime() {
  if (const char *Text = secure_getenv("GPUBOUNDS_OPTIONS"))
    for (const std::string &Problem : Options.parse(Text))
      warn(Problem);
  if (Options.Help)
    print(RuntimeOptions::help());
  // A child cannot use its parent's CUDA. If there was none, it starts its own.
  pthread_atfork(nullptr, nullptr, [] {
    if (instance().HasUsedCuda)
      instance().IsInert = true;
  });
}

Module *Runtime::addModule(const abi::ModuleRecord &Record,
                           uint32_t &CallSiteBase) {
  if (!isActive())
    return nullptr;
  CallSiteBase = Sites.add({Record.CallSites, Record.CallSiteBytes});
  Module *Added = &Code.add(Record);
  Launches.invalidate();
  return Added;
}

void Runtime::removeModule(const Module &M) {
  if (!isActive())
    return;
  if (!M.Symbols.empty())
    Faults.drain();
  Launches.invalidate();
  for (Context *C = Known.first(); C; C = C->Next)
    C->forget(M);
  Code.remove(M);
}

bool Runtime::launch(const Module *Caller, const abi::Launch &Request,
                     const abi::CallChain &Where) {
  if (!isActive() || !Cuda.load())
    return false;
  if (!HasUsedCuda.load(std::memory_order_relaxed))
    HasUsedCuda = true;
  bool IsChecked = Launches.launch(Caller, Request, Where);
  if (Known.first())
    std::call_once(ExitHandler, [] {
      // CUDA has started, so this runs before CUDA's own handlers do.
      std::atexit([] { instance().atExit(); });
    });
  if (IsChecked)
    std::call_once(Watching, [this] { startWatching(); });
  return IsChecked;
}

void Runtime::startWatching() {
  // The thread must take none of the program's signals.
  sigset_t All, Old;
  sigfillset(&All);
  pthread_sigmask(SIG_SETMASK, &All, &Old);
  pthread_t Thread;
  auto Watch = [](void *) -> void * {
    instance().watch();
    return nullptr;
  };
  if (pthread_create(&Thread, nullptr, Watch, nullptr) == 0)
    pthread_detach(Thread);
  pthread_sigmask(SIG_SETMASK, &Old, nullptr);
}

/// Reports for a program that is stuck in a kernel or makes no further call.
void Runtime::watch() {
  for (bool WasPending = false; isActive();) {
    std::this_thread::sleep_for(std::chrono::milliseconds(250));
    if (WasPending && isActive())
      Faults.collect();
    WasPending = Faults.hasNews();
  }
}

void Runtime::atExit() {
  if (!isActive())
    return;
  Faults.drain();
  IsInert = true;
  // glibc lets a handler change the status so, and still runs the other
  // handlers and flushes the program's files.
  if (Faults.hasReported())
    std::exit(Options.ExitCode);
}

void Runtime::allocated(void *Pointer, uint64_t Bytes,
                        const abi::CallChain &Where) {
  if (!isActive() || !Cuda.load())
    return;
  HasUsedCuda = true;
  Memory.add(uintptr_t(Pointer), Bytes, Where);
}

void Runtime::freeing(void *Pointer) {
  if (isActive())
    Memory.remove(uintptr_t(Pointer));
}

void Runtime::afterCall() {
  if (isActive() && Faults.hasNews())
    Faults.collect();
}

void Runtime::beforeReset() {
  if (!isActive() || !Known.first())
    return;
  Faults.drain();
  unsigned long long Id = 0;
  if (Cuda.cuCtxGetId(nullptr, &Id) == CUDA_SUCCESS)
    for (Context *C = Known.first(); C; C = C->Next)
      if (C->Id == Id)
        C->WasReset = true;
  Launches.invalidate();
}

} // namespace gpubounds
