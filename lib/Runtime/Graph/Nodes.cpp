// How a node of the program's graph comes to run as a variant.
#include "Runtime/Graph/Graphs.h"
#include "Runtime/Memory/Spans.h"

namespace gpubounds {

/// CU_LAUNCH_ATTRIBUTE_DEVICE_UPDATABLE_KERNEL_NODE, which is new in CUDA 12.4.
constexpr auto DeviceUpdatable = CUlaunchAttributeID(13);

constexpr LaunchOutcome LeftAlone{Ran::Unchecked, Loss::GraphNode};

void Graphs::keepArguments(Node &N, LaunchRequest Request) {
  if (N.Facts) {
    N.Packed.resize(N.Facts->numBytes());
    N.Facts->pack(Request, N.Packed.data());
  }
  if (!N.Loaded)
    return;
  const std::vector<uint32_t> &Sizes = N.Loaded->Described->ParamBytes;
  N.Held = N.Loaded->Otherwise == Variant::Original
               ? N.Loaded->outcomeOf(Variant::Original, false)
               : LeftAlone;
  std::vector<void *> Unpacked;
  if (Request.Arguments)
    Request.Extra = nullptr;
  if (!findArguments(*N.Loaded->Described, Request, Unpacked))
    N.Handle = nullptr;
  for (size_t I = 0; Request.Arguments && I < Sizes.size(); ++I)
    N.Values.emplace_back(static_cast<const char *>(Request.Arguments[I]),
                          Sizes[I]);
}

static Spans transferOf(const Driver &Cuda, const Outline::Step &From) {
  if (CUDA_MEMCPY3D Copy; From.Type == CU_GRAPH_NODE_TYPE_MEMCPY &&
                          Cuda.CopyOfNode &&
                          Cuda.CopyOfNode(From.Node, &Copy) == CUDA_SUCCESS)
    return spansOf(Copy);
  if (CUDA_MEMSET_NODE_PARAMS Fill{};
      From.Type == CU_GRAPH_NODE_TYPE_MEMSET && Cuda.FillOfNode &&
      Cuda.FillOfNode(From.Node, &Fill) == CUDA_SUCCESS)
    return spansOf(Fill);
  return {};
}

Graphs::Node Graphs::read(Context &Default, const Outline::Step &From,
                          const Place &Where, Identities &Met) {
  std::optional<Captures::Note> Note = Captured.find(From);
  Node N;
  N.Handle = From.Node;
  N.Made = Note ? NodeOrigin{From.Number, true, Note->Where, Note->Moment}
                : NodeOrigin{From.Number, false, Where, Memory.now()};
  if (From.Type != CU_GRAPH_NODE_TYPE_KERNEL) {
    N.Touched = transferOf(Cuda, From);
    return N;
  }

  CUDA_KERNEL_NODE_PARAMS P{};
  Cuda.cuGraphKernelNodeGetParams(From.Node, &P);
  Context *In = P.ctx && P.ctx != Default.Handle ? Known.of(P.ctx) : nullptr;
  N.In = In ? In : &Default;
  // Only a CUkernel leads to its library.
  const void *Given = P.kern && (!P.func || Lifted.hasLibraries())
                          ? static_cast<void *>(P.kern)
                          : P.func;
  auto [It, IsNew] = Met.try_emplace({N.In, Given});
  if (IsNew)
    if (CurrentContext Current(Cuda, *N.In); Current.IsAlive)
      It->second = identify(*N.In, {Given});
  static_cast<Identity &>(N) = It->second;
  N.Config = {{P.gridDimX, P.gridDimY, P.gridDimZ},
              {P.blockDimX, P.blockDimY, P.blockDimZ},
              P.sharedMemBytes};
  keepArguments(N, {Given, P.kernelParams, {}, false, P.extra});
  if (!N.Loaded)
    return N;
  CUlaunchAttributeValue Cooperative{}, Updatable{}, Cluster{};
  Cuda.cuGraphKernelNodeGetAttribute(From.Node, CU_LAUNCH_ATTRIBUTE_COOPERATIVE,
                                     &Cooperative);
  Cuda.cuGraphKernelNodeGetAttribute(From.Node, DeviceUpdatable, &Updatable);
  Cuda.cuGraphKernelNodeGetAttribute(
      From.Node, CU_LAUNCH_ATTRIBUTE_CLUSTER_DIMENSION, &Cluster);
  N.Config.setCluster(Cluster.clusterDim);
  N.IsCooperative = Cooperative.cooperative;
  // The GPU may change such a node's arguments. Its flag comes first in the
  // union.
  if (Updatable.cooperative)
    N.Handle = nullptr;
  // The program may have given the node another launch since its capture.
  if (const Kernel &K = *N.Loaded->Described;
      Note && Note->Of == &K && P.kernelParams &&
      Note->Fields == Captures::fieldsOf(K, P.kernelParams))
    N.Origins = std::move(Note->Pointers);
  return N;
}

/// The program has just put \p New in place of whatever \p Old had become.
void Graphs::replace(Node &Old, Node New) {
  if (!Old.Extras.empty())
    Past.retire(Old.Extras[abi::ExtraLaunch]);
  New.Handle = New.Handle ? Old.Handle : nullptr;
  New.IsEnabled = Old.IsEnabled;
  Old = std::move(New);
}

CUresult Graphs::set(const Exec &E, const Node &N, CUfunction Function,
                     void **Arguments) const {
  const LaunchConfig &C = N.Config;
  CUDA_KERNEL_NODE_PARAMS P{
      Function,  C.Grid.X,  C.Grid.Y,  C.Grid.Z,
      C.Block.X, C.Block.Y, C.Block.Z, unsigned(C.SharedBytes),
      Arguments};
  // The driver gives the node the current context, and refuses a change.
  PushedContext Pushed(Cuda, N.In->Handle);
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
  E.IsTallied = false;
  N.Handle = nullptr, N.RestsOnNeighbours = false;
  if (N.Loaded && N.Extras.empty() && N.Loaded->Otherwise != Variant::Original)
    N.Held = LeftAlone;
}

/// The node's context is current.
void Graphs::choose(Exec &E, Node &N, const Place &Where) {
  LoadedKernel &K = *N.Loaded;
  std::vector<void *> Own = addressesOf(N.Values);
  ContractMemo Memo(*K.Described);
  static_cast<LaunchHeader &>(Work.Launch) = {K.Described, N.Config, Where,
                                              E.Handle};
  Work.Launch.Node = N.Made, Work.Origins = N.Origins;
  Work.Recent.beginLaunch();
  readArguments(K, Own.data(), Work.Launch);
  resolve(*N.In, K, Memo, Work);
  Variant Chosen = judge(*N.In, K, Work, N.WhyFull);
  bool HadUnknownPointer = Work.Bounds.HasUnknownPointer;
  N.RestsOnNeighbours = Work.Bounds.RestsOnNeighbours;
  Loader.preload(*N.In, K, /*IsLaunched=*/true);
  // A cooperative grid that is too large would fail only when the graph runs.
  auto [Function, Why] = Chosen == Variant::Original
                             ? VariantLoader::Loaded{}
                             : Loader.load(*N.In, K, Chosen, N.Config,
                                           K.MayWait || N.IsCooperative);
  if (!Function) {
    restore(E, N);
    if (N.Extras.empty())
      N.Held = Why == Loss::None
                   ? K.outcomeOf(Chosen, HadUnknownPointer)
                   : LaunchOutcome{Ran::Unchecked, Why, HadUnknownPointer};
    return;
  }

  // The graph's table lies in the memory of its own context.
  bool IsNear = N.In->OwnerId == E.In->OwnerId;
  PointerTables::Lease Table = K.UsesTable && IsNear ? E.Table : nullptr;
  HadUnknownPointer |= K.UsesTable && !IsNear;
  uint64_t OldNumber = N.Extras.empty() ? 0 : N.Extras[abi::ExtraLaunch];
  setArguments(*N.In, K, Own.data(), OldNumber, Table ? Table->Address : 0,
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

bool Graphs::plan(Exec &E, Node &N, const Place &Where) {
  if (!N.Loaded || !N.Handle)
    return false;
  auto Kind = [&] {
    return std::tuple(N.Held.How, N.Held.Why, N.Held.HadUnknownPointer,
                      N.RestsOnNeighbours);
  };
  auto Before = Kind();
  std::optional<CurrentContext> Current;
  if (N.In == E.In || Current.emplace(Cuda, *N.In).IsAlive)
    choose(E, N, Where);
  return Before != Kind();
}

void Graphs::tally(Exec &E) {
  E.Tallies.clear(), E.Unsteady.clear();
  E.HasDescribed = E.UsesTable = E.UsesHeap = E.HeedsAllocations = false;
  E.IsTallied = true;
  if (E.Layout.HasUnknownBodies)
    E.Tallies.push_back(
        {&Launches.entry({E.In->Owner, "a graph", nullptr, Ran::Unchecked,
                          false, Loss::ConditionalBody}),
         {},
         1});
  std::map<LaunchStats::Entry *, size_t> Places;
  for (const Node &N : E.Nodes) {
    const LoadedKernel *K = N.Loaded;
    E.HasDescribed |= K != nullptr;
    if (!N.In || !N.IsEnabled)
      continue;
    LaunchStats::Entry *Entry =
        &Launches.entry({N.In->Owner, N.Name, K ? K->Described : nullptr,
                         N.Held.How, N.Held.HadUnknownPointer, N.Held.Why});
    auto [It, IsNew] = Places.try_emplace(Entry, E.Tallies.size());
    if (IsNew)
      E.Tallies.push_back({Entry, N.Config, 0});
    ++E.Tallies[It->second].Count;
    if (!K)
      continue;
    if (N.RestsOnNeighbours && N.Held.How != Ran::Original) {
      if (Memory.SeesAll)
        E.HeedsAllocations = true;
      else
        E.Unsteady.push_back(&N - E.Nodes.data());
    }
    E.UsesTable |= K->UsesTable, E.UsesHeap |= K->UsesHeap;
    E.HeedsAllocations |=
        N.Held.How != Ran(K->IfContractHolds) || N.Held.HadUnknownPointer;
    if (K->UsesTable)
      Tables.expectGraphs(*E.In);
    if (K->UsesHeap && N.Held.How == Ran::Unchecked)
      Tables.loseHeap(*N.In);
  }
}

void Graphs::planAll(Exec &E, const Place &Where) {
  E.NumLosses = Memory.numLosses(), E.NumChanges = Memory.numChanges();
  E.ProofsAsOf = Jit.epoch();
  for (Node &N : E.Nodes)
    E.IsTallied &= !plan(E, N, Where);
}

} // namespace gpubounds
