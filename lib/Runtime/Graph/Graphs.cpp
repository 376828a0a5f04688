#include "Runtime/Graph/Graphs.h"

#include <algorithm>
#include <utility>

namespace gpubounds {

/// CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, which is new in CUDA 12.4.
constexpr auto DeviceUpdatable = CUlaunchAttributeID(13);

constexpr LaunchOutcome LeftAlone{Ran::Unchecked, Loss::GraphNode};

void Graphs::keepArguments(Node &N, void **Arguments) {
  if (!N.Loaded)
    return;
  const std::vector<uint32_t> &Sizes = N.Loaded->Described->ParamBytes;
  N.Held = N.Loaded->Otherwise == Variant::Original
               ? N.Loaded->outcomeOf(Variant::Original, false)
               : LeftAlone;
  if (!Arguments && !Sizes.empty())
    N.Handle = nullptr;
  for (size_t I = 0; Arguments && I < Sizes.size(); ++I)
    N.Values.emplace_back(static_cast<const char *>(Arguments[I]), Sizes[I]);
}

Graphs::Node Graphs::read(Context &In, CUgraphNode Handle) {
  CUDA_KERNEL_NODE_PARAMS P{};
  Cuda.cuGraphKernelNodeGetParams(Handle, &P);
  Node N{identify(In, {P.func}), Handle};
  N.Config = {{P.gridDimX, P.gridDimY, P.gridDimZ},
              {P.blockDimX, P.blockDimY, P.blockDimZ},
              P.sharedMemBytes};
  CUlaunchAttributeValue Cooperative{}, Updatable{};
  Cuda.cuGraphKernelNodeGetAttribute(Handle, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                     &Cooperative);
  Cuda.cuGraphKernelNodeGetAttribute(Handle, DeviceUpdatable, &Updatable);
  N.IsCooperative = Cooperative.cooperative;
  // The GPU may change such a node's arguments. Its flag comes first in the
  // union.
  if (Updatable.cooperative)
    N.Handle = nullptr;
  keepArguments(N, P.kernelParams);
  if (N.Loaded && P.kernelParams)
    N.Origins = Captured.find(Handle, *N.Loaded->Described, P.kernelParams);
  return N;
}

/// The program has just put \p New in place of whatever \p Old had become.
void Graphs::replace(Node &Old, Node New) {
  if (!Old.Extras.empty())
    Past.retire(Old.Extras[abi::ExtraLaunch]);
  New.Handle = New.Handle ? Old.Handle : nullptr;
  Old = std::move(New);
}

CUresult Graphs::set(const Exec &E, const Node &N, CUfunction Function,
                     void **Arguments) const {
  const LaunchConfig &C = N.Config;
  CUDA_KERNEL_NODE_PARAMS P{
      Function,  C.Grid.X,  C.Grid.Y,  C.Grid.Z,
      C.Block.X, C.Block.Y, C.Block.Z, unsigned(C.SharedBytes),
      Arguments};
  return Cuda.cuGraphExecKernelNodeSetParams(E.Handle, N.Handle, &P);
}

static std::vector<void *> addressesOf(std::vector<std::string> &Values) {
  std::vector<void *> Addresses;
  Addresses.reserve(Values.size());
  for (std::string &Value : Values)
    Addresses.push_back(Value.data());
  return Addresses;
}

void Graphs::restore(Exec &E, Node &N) {
  if (N.Extras.empty() || !N.Handle ||
      set(E, N, N.Function, addressesOf(N.Values).data()) != CUDA_SUCCESS)
    return;
  Past.retire(N.Extras[abi::ExtraLaunch]);
  N.Extras.clear(), N.Table.reset();
  N.Held = LeftAlone;
}

/// Leaves \p N to the program for good.
void Graphs::release(Exec &E, Node &N) {
  restore(E, N);
  N.Handle = nullptr, N.RestsOnNeighbours = false;
  if (N.Loaded && N.Extras.empty() && N.Loaded->Otherwise != Variant::Original)
    N.Held = LeftAlone;
}

void Graphs::plan(Exec &E, Node &N, const Place &Where) {
  if (!N.Loaded || !N.Handle)
    return;
  LoadedKernel &K = *N.Loaded;
  std::vector<void *> Own = addressesOf(N.Values);
  ContractMemo Memo(*K.Described);
  static_cast<LaunchHeader &>(Work.Launch) = {K.Described, N.Config, Where,
                                              E.Handle};
  Work.Origins = N.Origins;
  Work.Recent.beginLaunch();
  resolve(*E.In, K, Own.data(), Memo, Work);
  Variant Chosen = judge(*E.In, K, Work, N.WhyFull);
  bool HadUnknownPointer = Work.Bounds.HasUnknownPointer;
  N.RestsOnNeighbours = Work.Bounds.RestsOnNeighbours;
  Loader.preload(*E.In, K, /*IsLaunched=*/true);
  // A cooperative grid that is too large would fail only when the graph runs.
  auto [Function, Why] = Chosen == Variant::Original
                             ? VariantLoader::Loaded{}
                             : Loader.load(*E.In, K, Chosen, N.Config,
                                           K.MayWait || N.IsCooperative);
  if (!Function) {
    restore(E, N);
    if (N.Extras.empty())
      N.Held = Why == Loss::None
                   ? K.outcomeOf(Chosen, HadUnknownPointer)
                   : LaunchOutcome{Ran::Unchecked, Why, HadUnknownPointer};
    return;
  }

  PointerTables::Lease Table = K.UsesTable ? E.Table : nullptr;
  uint64_t OldNumber = N.Extras.empty() ? 0 : N.Extras[abi::ExtraLaunch];
  setArguments(*E.In, K, Own.data(), OldNumber, Table ? Table->Address : 0,
               Work);
  if (Work.Extras == N.Extras && N.Held.How == Ran(Chosen))
    return;
  uint64_t Number = Work.Extras[abi::ExtraLaunch] = Past.pin(Work.Launch);
  if (set(E, N, Function, Work.Arguments.data()) != CUDA_SUCCESS) {
    Past.retire(Number);
    if (N.Extras.empty())
      N.Held = {Ran::Unchecked, Loss::Refused, HadUnknownPointer};
    return restore(E, N);
  }
  if (OldNumber)
    Past.retire(OldNumber);
  N.Held = K.outcomeOf(Chosen, HadUnknownPointer);
  N.Extras = Work.Extras, N.Table = std::move(Table);
}

void Graphs::tally(Exec &E) {
  E.Tallies.clear();
  E.UsesTable = E.UsesHeap = E.HasFailedContract = E.RestsOnNeighbours = false;
  if (E.Layout.HasConditionals)
    E.Tallies.push_back(
        {&Launches.entry({E.In->Handle, "a graph", nullptr, Ran::Unchecked,
                          false, Loss::ConditionalBody}),
         {},
         1});
  std::map<LaunchStats::Entry *, size_t> Places;
  for (const Node &N : E.Nodes) {
    const LoadedKernel *K = N.Loaded;
    LaunchStats::Entry *Entry =
        &Launches.entry({E.In->Handle, N.Name, K ? K->Described : nullptr,
                         N.Held.How, N.Held.HadUnknownPointer, N.Held.Why});
    auto [It, IsNew] = Places.try_emplace(Entry, E.Tallies.size());
    if (IsNew)
      E.Tallies.push_back({Entry, N.Config, 0});
    ++E.Tallies[It->second].Count;
    if (!K)
      continue;
    E.RestsOnNeighbours |= N.RestsOnNeighbours && N.Held.How != Ran::Original;
    E.UsesTable |= K->UsesTable, E.UsesHeap |= K->UsesHeap;
    E.HasFailedContract |=
        N.Held.How != Ran(K->IfContractHolds) || N.Held.HadUnknownPointer;
    if (K->UsesTable)
      Tables.expectGraphs(*E.In);
    if (K->UsesHeap && N.Held.How == Ran::Unchecked)
      Tables.loseHeap(*E.In);
  }
}

void Graphs::planAll(Exec &E, const Place &Where) {
  E.NumLosses = Memory.numLosses(), E.NumChanges = Memory.numChanges();
  for (Node &N : E.Nodes)
    plan(E, N, Where);
  tally(E);
}

void Graphs::instantiated(CUgraphExec Handle, CUgraph Graph, uint64_t Flags,
                          const abi::CallChain &Where) {
  RelaxedCapture Relaxed(Cuda);
  std::lock_guard Locked(Lock);
  // An earlier one at this address was destroyed unseen.
  erase(Handle);
  Context *In = Known.current();
  Outline Layout(Cuda, Graph);
  if (Layout.Allocates || Layout.HasConditionals)
    Memory.expectUndescribedMemory();
  if (!In || (Layout.Kernels.empty() && !Layout.HasConditionals))
    return;
  Exec &E = Execs[Handle] = {Handle, Graph, In, std::move(Layout)};
  for (CUgraphNode Kernel : E.Layout.Kernels) {
    E.Nodes.push_back(read(*In, Kernel));
    // The GPU launches its own copy of such a graph.
    if (Flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
      E.Nodes.back().Handle = nullptr;
  }
  planAll(E, Sites.here(Where));
}

int Graphs::launch(const CudaCall &Call, CUgraphExec Handle, CUstream Stream) {
  std::unique_lock Locked(Lock);
  auto It = Execs.find(Handle);
  if (It == Execs.end() || (Stream && Cuda.isCapturing(Stream))) {
    Locked.unlock();
    return Call();
  }
  Exec &E = It->second;
  Place Where = Sites.here(*Call.Where);
  bool IsOutdated =
      E.NumLosses != Memory.numLosses() || E.RestsOnNeighbours ||
      (E.HasFailedContract && E.NumChanges != Memory.numChanges());
  PointerTables::Lease Table;
  if (IsOutdated || E.UsesTable)
    if (CurrentContext Current(Cuda, *E.In); Current.IsAlive) {
      Table = E.UsesTable ? Tables.acquire(*E.In, Stream, E.UsesHeap) : nullptr;
      if (E.UsesHeap && !Table)
        Tables.loseHeap(*E.In);
      if (std::exchange(E.Table, Table) != Table || IsOutdated)
        planAll(E, Where);
    }
  Past.graphLaunched(Handle, Where);
  for (auto [Entry, Config, Count] : E.Tallies) {
    Config.Stream = Stream;
    Launches.note(*Entry, Where, Config, Count);
  }
  for (size_t I = 0; Options.Trace && I < E.Nodes.size(); ++I)
    trace(E.Nodes[I].Held.How, E.Nodes[I].Name, E.Nodes[I].WhyFull);
  const Context &In = *E.In;
  // The launch may wait for room in the stream.
  Locked.unlock();
  int Status = Call();
  if (Table)
    Tables.submitted(In, Table, Stream);
  return Status;
}

void Graphs::updated(CUgraphExec Handle, CUgraphNode Child, CUgraph Graph,
                     const abi::CallChain &Where) {
  std::lock_guard Locked(Lock);
  auto It = Execs.find(Handle);
  if (It == Execs.end())
    return;
  Exec &E = It->second;
  CurrentContext Current(Cuda, *E.In);
  auto Part =
      std::find_if(E.Layout.Parts.begin(), E.Layout.Parts.end(),
                   [&](const Outline::Part &P) { return P.Node == Child; });
  if (Part == E.Layout.Parts.end())
    return;
  Outline New(Cuda, Graph);
  bool IsPaired = Current.IsAlive && !New.Parts.empty() &&
                  New.Parts.back().Shape == Part->Shape;
  Node Unpaired{{nullptr, nullptr, "a kernel of an updated graph"}};
  Unpaired.Held = LeftAlone;
  for (size_t I = 0; I < Part->NumKernels; ++I) {
    Node &N = E.Nodes[Part->FirstKernel + I];
    Unpaired.Handle = N.Handle;
    replace(N, IsPaired ? read(*E.In, New.Kernels[I]) : Unpaired);
  }
  planAll(E, Sites.here(Where));
}

void Graphs::kernelChanged(const CudaCall &Call, CUgraphExec Handle,
                           CUgraphNode Changed, const LaunchRequest &Request) {
  std::lock_guard Locked(Lock);
  auto It = Execs.find(Handle);
  if (It == Execs.end())
    return;
  Exec &E = It->second;
  auto Found =
      std::find(E.Layout.Kernels.begin(), E.Layout.Kernels.end(), Changed);
  if (Found == E.Layout.Kernels.end())
    return;
  CurrentContext Current(Cuda, *E.In);
  Node &N = E.Nodes[Found - E.Layout.Kernels.begin()];
  Node New{{nullptr, nullptr, "a kernel of an updated graph"},
           Changed,
           Request.Config};
  New.IsCooperative = N.IsCooperative;
  if (Current.IsAlive)
    static_cast<Identity &>(New) =
        identify(*E.In, {Request.Function, Call.Module, Call.Library});
  keepArguments(New, Request.Arguments);
  auto Kind = [&] {
    return std::tuple(N.Name, N.Held.How, N.Held.HadUnknownPointer);
  };
  auto Before = Kind();
  replace(N, std::move(New));
  plan(E, N, Sites.here(*Call.Where));
  if (Before != Kind())
    tally(E);
}

bool Graphs::isInstantiated(CUgraph Graph) const {
  return std::any_of(Execs.begin(), Execs.end(), [&](const auto &One) {
    return One.second.Graph == Graph;
  });
}

void Graphs::erase(CUgraphExec Handle) {
  auto Gone = Execs.extract(Handle);
  if (!Gone)
    return;
  for (Node &N : Gone.mapped().Nodes)
    replace(N, {});
  Past.graphDestroyed(Handle);
  CUgraph Graph = Gone.mapped().Graph;
  if (Kept.count(Graph) && !isInstantiated(Graph) && Kept.erase(Graph))
    Cuda.cuGraphDestroy(Graph);
}

void Graphs::abandon(CUgraphExec Handle) {
  std::lock_guard Locked(Lock);
  auto It = Execs.find(Handle);
  if (It == Execs.end())
    return;
  for (Node &N : It->second.Nodes)
    release(It->second, N);
  tally(It->second);
}

void Graphs::beforeExecDestroyed(CUgraphExec Handle) {
  std::lock_guard Locked(Lock);
  erase(Handle);
}

void Graphs::beforeNodeDestroyed(CUgraphNode Handle) {
  std::lock_guard Locked(Lock);
  for (auto &[Key, E] : Execs) {
    auto Release = [&, &E = E](size_t First, size_t Count) {
      for (size_t I = First; I < First + Count; ++I) {
        release(E, E.Nodes[I]);
        E.Layout.Kernels[I] = nullptr;
      }
      tally(E);
    };
    for (size_t I = 0; Handle && I < E.Nodes.size(); ++I)
      if (E.Layout.Kernels[I] == Handle)
        Release(I, 1);
    for (const Outline::Part &P : E.Layout.Parts)
      if (Handle && P.Node == Handle)
        Release(P.FirstKernel, P.NumKernels);
  }
}

bool Graphs::keeps(CUgraph Graph) {
  std::lock_guard Locked(Lock);
  Captured.forget(Graph);
  bool IsNeeded = isInstantiated(Graph);
  if (IsNeeded)
    Kept.insert(Graph);
  return IsNeeded;
}

void Graphs::forget(const Module &M) {
  std::lock_guard Locked(Lock);
  for (auto &[Key, E] : Execs)
    for (Node &N : E.Nodes)
      if (N.Loaded && N.Loaded->In->Host == M.Serial)
        N.Loaded = nullptr;
}

void Graphs::forget(const Context &In) {
  std::lock_guard Locked(Lock);
  for (auto It = Execs.begin(); It != Execs.end();)
    if (auto &[Handle, E] = *It++; E.In == &In)
      erase(CUgraphExec(Handle));
}

} // namespace gpubounds
