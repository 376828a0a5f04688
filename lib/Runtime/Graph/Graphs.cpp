#include "Runtime/Graph/Graphs.h"

#include <algorithm>
#include <utility>

namespace gpubounds {

void Graphs::conditionalAdded(CUgraphNode Handle, Conditional Made) {
  std::lock_guard Locked(Lock);
  Branches[Handle] = std::move(Made);
}

void Graphs::instantiated(CUgraphExec Handle, CUgraph Graph, uint64_t Flags,
                          const abi::CallChain &Where) {
  RelaxedCapture Relaxed(Cuda);
  Place Here = Sites.here(Where);
  std::lock_guard Locked(Lock);
  // An earlier one at this address was destroyed unseen.
  erase(Handle);
  Context *In = Known.current();
  Outline Layout(Cuda, Graph, Branches);
  if (Layout.Allocates || Layout.HasUnknownBodies)
    Memory.expectUndescribedMemory();
  if (!Cuda.NodeDependencies)
    Code.warnOnce(OldDriver);
  if (!In)
    return;
  Exec &E = Execs[Handle] = {Handle, Graph, In, std::move(Layout)};
  Identities Met;
  for (const Outline::Step &Step : E.Layout.Steps) {
    E.Nodes.push_back(read(*In, Step, Here, Met));
    // The GPU launches its own copy of such a graph.
    if (Flags & CUDA_GRAPH_INSTANTIATE_FLAG_DEVICE_LAUNCH)
      E.Nodes.back().Handle = nullptr;
  }
  planAll(E, Here);
  tally(E);
}

/// Plans again what may have changed. It gives the table that the launch uses.
PointerTables::Lease Graphs::prepare(Exec &E, CUstream Stream,
                                     const Place &Where) {
  if (!E.IsTallied)
    tally(E);
  bool IsOutdated = E.NumLosses != Memory.numLosses() ||
                    (E.HeedsAllocations && E.NumChanges != Memory.numChanges());
  uint64_t ProofsNow = Jit.epoch();
  bool HasNewProofs = E.ProofsAsOf != ProofsNow;
  if (!E.HasDescribed ||
      (!IsOutdated && !E.UsesTable && E.Unsteady.empty() && !HasNewProofs))
    return nullptr;
  CurrentContext Current(Cuda, *E.In);
  if (!Current.IsAlive)
    return nullptr;
  PointerTables::Lease Table =
      E.UsesTable ? Tables.acquire(*E.In, Stream, E.UsesHeap) : nullptr;
  if (E.UsesHeap && !Table)
    Tables.loseHeap(*E.In);
  if (std::exchange(E.Table, Table) != Table || IsOutdated) {
    planAll(E, Where);
  } else if (HasNewProofs) {
    E.ProofsAsOf = ProofsNow;
    for (Node &N : E.Nodes)
      if (N.Held.How != Ran::Original)
        E.IsTallied &= !plan(E, N, Where);
  } else {
    for (size_t I : E.Unsteady)
      E.IsTallied &= !plan(E, E.Nodes[I], Where);
  }
  if (!E.IsTallied)
    tally(E);
  return Table;
}

bool Graphs::hasBadTransfer(const CudaCall &Call, Exec &E) {
  uint64_t Losses = Memory.numLosses();
  if (E.TransfersAsOf == Losses)
    return false;
  for (size_t I = 0; I < E.Nodes.size(); ++I)
    // A conditional body may never run.
    if (const Node &N = E.Nodes[I]; !N.In && N.IsEnabled &&
                                    !E.Layout.Steps[I].IsConditional &&
                                    Calls.refusesNode(Call, N.Touched, N.Made))
      return true;
  E.TransfersAsOf = Losses;
  return false;
}

int Graphs::launch(const CudaCall &Call, CUgraphExec Handle, CUstream Stream) {
  if (Stream && Cuda.isCapturing(Stream))
    return Call();
  Place Where = Sites.here(*Call.Where);
  LaunchConfig InStream{{}, {}, 0, Stream};
  std::unique_lock Locked(Lock);
  auto It = Execs.find(Handle);
  if (It == Execs.end()) {
    Locked.unlock();
    int Status = Call();
    if (Context *In = Status == CUDA_SUCCESS ? Known.current() : nullptr)
      Launches.note(Launches.entry({In->Owner, "a graph", nullptr,
                                    Ran::Unchecked, false, Loss::UnseenGraph}),
                    Where, InStream);
    return Status;
  }
  Exec &E = It->second;
  if (hasBadTransfer(Call, E))
    return CUDA_ERROR_INVALID_VALUE;
  PointerTables::Lease Table = prepare(E, Stream, Where);
  Past.graphLaunched(Handle, Where);
  if (Dumps.watch(*E.In))
    addToJournal({nullptr, Handle, E.In->Owner, InStream, Where}, nullptr);
  for (auto [Entry, Config, Count] : E.Tallies) {
    Config.Stream = Stream;
    Launches.note(*Entry, Where, Config, Count);
  }
  for (size_t I = 0; Options.Trace && I < E.Nodes.size(); ++I)
    if (const Node &N = E.Nodes[I]; N.In && N.IsEnabled)
      trace(N.Held.How, N.Name, N.WhyFull);
  const Context &In = *E.In;
  // The launch may wait for room in the stream.
  Locked.unlock();
  int Status = Call();
  if (Table)
    Tables.submitted(In, Table, Stream);
  return Status;
}

std::vector<Suspect> Graphs::kernelsOf(const PastLaunch &Replay) {
  std::lock_guard Locked(Lock);
  std::vector<Suspect> Kernels;
  if (auto It = Execs.find(CUgraphExec(Replay.Graph)); It != Execs.end())
    for (const Node &N : It->second.Nodes)
      if (N.Facts && N.IsEnabled) {
        Kernels.push_back({Replay, N.Packed, N.Made});
        Kernels.back().Of = N.Facts, Kernels.back().Config = N.Config;
      }
  return Kernels;
}

constexpr const char *Unpaired = "a kernel of an updated graph";

void Graphs::updated(CUgraphExec Handle, CUgraphNode Child, CUgraph Graph,
                     const abi::CallChain &Where) {
  Place Here = Sites.here(Where);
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
  Outline New(Cuda, Graph, Branches);
  bool IsPaired = Current.IsAlive && !New.Parts.empty() &&
                  New.Parts.back().Shape == Part->Shape;
  Identities Met;
  for (size_t I = 0; I < Part->NumSteps; ++I) {
    Node &N = E.Nodes[Part->FirstStep + I];
    Node Now = IsPaired ? read(*E.In, New.Steps[I], Here, Met)
                        : Node{{nullptr, nullptr, Unpaired}, N.Handle, N.In};
    if (!IsPaired)
      Now.Held = {Ran::Unchecked, Loss::GraphNode};
    Now.Made.Number = N.Made.Number;
    replace(N, std::move(Now));
  }
  E.IsTallied = false, E.TransfersAsOf = 0;
  planAll(E, Here);
}

std::pair<Graphs::Exec *, Graphs::Node *> Graphs::find(CUgraphExec Handle,
                                                       CUgraphNode Wanted) {
  if (auto It = Execs.find(Handle); It != Execs.end()) {
    Exec &E = It->second;
    for (size_t I = 0; I < E.Nodes.size(); ++I)
      if (E.Layout.Steps[I].Node == Wanted)
        return {&E, &E.Nodes[I]};
  }
  return {};
}

void Graphs::kernelChanged(const CudaCall &Call, CUgraphExec Handle,
                           CUgraphNode Changed, const LaunchRequest &Request) {
  Place Here = Sites.here(*Call.Where);
  std::lock_guard Locked(Lock);
  auto [E, N] = find(Handle, Changed);
  if (!N || !N->In)
    return;
  Node New{{nullptr, nullptr, Unpaired},
           Changed,
           N->In,
           Request.Config,
           {N->Made.Number, false, Here, Memory.now()}};
  New.IsCooperative = N->IsCooperative;
  if (CurrentContext Current(Cuda, *N->In); Current.IsAlive)
    static_cast<Identity &>(New) =
        identify(*N->In, {Request.Function, Call.Module, Call.Library});
  keepArguments(New, Request);
  auto Kind = [&, N = N] {
    return std::tuple(N->Name, N->Held.How, N->Held.HadUnknownPointer,
                      N->RestsOnNeighbours);
  };
  auto Before = Kind();
  replace(*N, std::move(New));
  if (CurrentContext Current(Cuda, *E->In); Current.IsAlive)
    plan(*E, *N, Here);
  E->IsTallied &= Before == Kind();
}

void Graphs::transferChanged(const CudaCall &Call, CUgraphExec Handle,
                             CUgraphNode Changed, const Spans &Now) {
  Place Here = Sites.here(*Call.Where);
  std::lock_guard Locked(Lock);
  if (auto [E, N] = find(Handle, Changed); N) {
    N->Touched = Now, N->Made = {N->Made.Number, false, Here};
    E->TransfersAsOf = 0;
  }
}

void Graphs::setEnabled(CUgraphExec Handle, CUgraphNode Changed,
                        bool IsEnabled) {
  std::lock_guard Locked(Lock);
  if (auto [E, N] = find(Handle, Changed); N && N->IsEnabled != IsEnabled)
    N->IsEnabled = IsEnabled, E->IsTallied = false, E->TransfersAsOf = 0;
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

void Graphs::beforeExecDestroyed(CUgraphExec Handle) {
  std::lock_guard Locked(Lock);
  erase(Handle);
}

void Graphs::beforeNodeDestroyed(CUgraphNode Handle) {
  std::lock_guard Locked(Lock);
  Branches.erase(Handle);
  for (auto &[Key, E] : Execs) {
    auto Release = [&, &E = E](size_t First, size_t Count) {
      for (size_t I = First; I < First + Count; ++I) {
        release(E, E.Nodes[I]);
        E.Layout.Steps[I].Node = nullptr;
      }
    };
    for (size_t I = 0; Handle && I < E.Nodes.size(); ++I)
      if (E.Layout.Steps[I].Node == Handle)
        Release(I, 1);
    for (const Outline::Part &P : E.Layout.Parts)
      if (Handle && P.Node == Handle)
        Release(P.FirstStep, P.NumSteps);
  }
}

void Graphs::forgetNotes(CUgraph Graph) {
  Captured.forget(Graph);
  std::vector<CUgraph> Bodies;
  for (auto It = Branches.begin(); It != Branches.end();)
    if (auto Own = It++; Own->second.Owner == Graph) {
      Bodies.insert(Bodies.end(), Own->second.Bodies.begin(),
                    Own->second.Bodies.end());
      Branches.erase(Own);
    }
  for (CUgraph Body : Bodies)
    forgetNotes(Body);
}

bool Graphs::keeps(CUgraph Graph) {
  std::lock_guard Locked(Lock);
  forgetNotes(Graph);
  bool IsNeeded = false;
  for (auto &[Key, E] : Execs) {
    if (E.Graph != Graph)
      continue;
    if (!E.IsTallied)
      tally(E);
    IsNeeded |= E.HasDescribed;
    // A graph of closed kernels is destroyed when the program says.
    if (E.HasDescribed)
      continue;
    E.Graph = nullptr;
    for (size_t I = 0; I < E.Nodes.size(); ++I)
      E.Nodes[I].Handle = E.Layout.Steps[I].Node = nullptr;
  }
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
    else
      for (Node &N : E.Nodes)
        if (N.In == &In)
          N.Handle = nullptr;
}

} // namespace gpubounds
