// The table through which instrumented programs call the runtime.
#include "Runtime/Runtime.h"

using namespace gpubounds;
using abi::CallChain;

static Runtime &runtime() { return Runtime::instance(); }

static Graphs *graphs() {
  return runtime().isReady() ? &runtime().graphs() : nullptr;
}
static CUgraphExec asExec(void *Handle) {
  return static_cast<CUgraphExec>(Handle);
}
static CUgraphNode asNode(void *Handle) {
  return static_cast<CUgraphNode>(Handle);
}
static CUgraph asGraph(void *Handle) { return static_cast<CUgraph>(Handle); }

static bool launchVariant(void *Caller, const abi::Launch *Request,
                          const CallChain *Where) {
  Runtime &R = runtime();
  if (!R.isReady())
    return false;
  bool IsChecked =
      R.launcher().launch(static_cast<Module *>(Caller), *Request, *Where);
  R.afterLaunch();
  return IsChecked;
}

static int launchGraph(const abi::Call *Call, void *Exec, void *Stream) {
  if (!graphs())
    return (*Call)();
  int Status =
      graphs()->launch(*Call, asExec(Exec), static_cast<CUstream>(Stream));
  runtime().afterLaunch();
  return Status;
}

static int allocate(const abi::AllocateCall *Call, void *Pool) {
  return runtime().isReady() ? runtime().hostCalls().allocate(*Call, Pool)
                             : (*Call)(Call->Bytes);
}

static constexpr abi::Runtime makeTable() {
  abi::Runtime T{};
  T.AddModule = [](const abi::ModuleRecord *Record,
                   uint32_t *CallSiteBase) -> void * {
    return runtime().addModule(*Record, *CallSiteBase);
  };
  T.RemoveModule = [](void *Handle) {
    if (Handle)
      runtime().removeModule(*static_cast<Module *>(Handle));
  };
  T.LaunchVariant = launchVariant;
  T.Allocate = [](const abi::AllocateCall *Call) {
    return allocate(Call, nullptr);
  };
  T.AllocateFromPool = allocate;
  T.PoolChanged = [](void *Pool, bool IsUnbounded) {
    if (runtime().isReady())
      runtime().hostCalls().notePool(Pool, IsUnbounded);
  };
  T.Free = [](const abi::FreeCall *Call) {
    return runtime().isReady() ? runtime().hostCalls().free(*Call)
                               : (*Call)(uintptr_t(Call->Pointer));
  };
  T.Transfer = [](const abi::Call *Call, const abi::Span *Spans,
                  uint32_t Count) {
    return runtime().isReady()
               ? runtime().hostCalls().transfer(*Call, Spans, Count)
               : (*Call)();
  };
  T.Synchronise = [](const abi::Call *Call, uint64_t Stream) {
    return runtime().isReady() ? runtime().synchronise(*Call, Stream)
                               : (*Call)();
  };
  T.AfterCall = [](int Status, const char *Name, const CallChain *Where) {
    runtime().afterCall(Status, Name, *Where);
  };
  T.BeforeReset = [](const CallChain *Where) {
    if (runtime().isReady())
      runtime().beforeReset(*Where);
  };
  T.BeforeMemoryQuery = [] {
    if (runtime().isReady())
      runtime().hostCalls().beforeMemoryQuery();
  };
  T.SettingsChanged = [] { runtime().settingsChanged(); };

  T.GraphInstantiated = [](void *Exec, void *Graph, uint64_t Flags,
                           const CallChain *Where) {
    if (Graphs *All = graphs())
      All->instantiated(asExec(Exec), asGraph(Graph), Flags, *Where);
  };
  T.LaunchGraph = launchGraph;
  T.GraphUpdated = [](void *Exec, void *Child, void *Graph,
                      const CallChain *Where) {
    if (Graphs *All = graphs())
      All->updated(asExec(Exec), asNode(Child), asGraph(Graph), *Where);
  };
  T.GraphKernelChanged = [](void *Caller, void *Exec, void *Node,
                            const abi::Launch *Request,
                            const CallChain *Where) {
    if (Graphs *All = graphs())
      All->kernelChanged(static_cast<Module *>(Caller), asExec(Exec),
                         asNode(Node), *Request, *Where);
  };
  T.AbandonGraph = [](void *Exec) {
    if (Graphs *All = graphs())
      All->abandon(asExec(Exec));
  };
  T.BeforeExecDestroyed = [](void *Exec) {
    if (Graphs *All = graphs())
      All->beforeExecDestroyed(asExec(Exec));
  };
  T.BeforeNodeDestroyed = [](void *Node) {
    if (Graphs *All = graphs())
      All->beforeNodeDestroyed(asNode(Node));
  };
  T.KeepsGraph = [](void *Graph) {
    return graphs() && graphs()->keeps(asGraph(Graph));
  };

  T.BeforeUnload = [] {
    if (runtime().isReady())
      runtime().beforeUnload();
  };
  T.DriverIsHooked = [] { runtime().launcher().trustHandles(); };

  T.AddRegion = [](const void *Start, uint64_t Bytes, const char *Name,
                   const CallChain *Where) {
    runtime().addRegion(Start, Bytes, Name, *Where, /*IsPartial=*/false);
  };
  T.RemoveRegion = [](const void *Start, const CallChain *Where) {
    runtime().removeRegion(Start, *Where);
  };
  T.HidePadding = [](abi::U64 Address, abi::U64 *Bytes) {
    if (runtime().isReady())
      *Bytes = runtime().hostCalls().unpadded(Address, *Bytes);
  };
  T.IsKept = [](abi::U64 Address) {
    return runtime().isReady() && runtime().hostCalls().isKept(Address);
  };
  T.KernelLoaded = [](void *Caller, const void *Function, bool IsHandle) {
    if (runtime().isReady())
      runtime().launcher().preload(static_cast<Module *>(Caller), Function,
                                   IsHandle);
  };
  T.StackLimitSet = [] {
    if (runtime().isReady())
      runtime().stackLimitSet();
  };
  T.HideStack = [](abi::U64 *Bytes) {
    if (runtime().isReady())
      *Bytes = runtime().askedStackLimit(*Bytes);
  };
  return T;
}

constexpr abi::Runtime Table = makeTable();

extern "C" __attribute__((visibility("default"))) const abi::Runtime *
gpubounds_get_runtime(uint32_t Version) {
  return Version <= abi::Version ? &Table : nullptr;
}
