// Checks the kernels, copies and fills in CUDA graphs. A graph keeps the
// program's own functions, and only the nodes of an executable graph are set to
// variants. So all of the program's handles work as ever, and graphs that
// cannot be cloned are covered.
#pragma once

#include "Runtime/Graph/Outline.h"
#include "Runtime/Launch/Stages.h"
#include "Runtime/Memory/HostCalls.h"

#include <set>

namespace gpubounds {

class Graphs : LaunchStages {
public:
  Graphs(const LaunchStages &Stages, HostCalls &Calls)
      : LaunchStages(Stages), Calls(Calls) {}

  void conditionalAdded(CUgraphNode Handle, Conditional Made);
  void instantiated(CUgraphExec Handle, CUgraph Graph, uint64_t Flags,
                    const abi::CallChain &Where);
  int launch(const CudaCall &Call, CUgraphExec Handle, CUstream Stream);
  void updated(CUgraphExec Handle, CUgraphNode Child, CUgraph Graph,
               const abi::CallChain &Where);
  void kernelChanged(const CudaCall &Call, CUgraphExec Handle,
                     CUgraphNode Changed, const LaunchRequest &Request);
  void transferChanged(const CudaCall &Call, CUgraphExec Handle,
                       CUgraphNode Changed, const Spans &Now);
  void setEnabled(CUgraphExec Handle, CUgraphNode Changed, bool IsEnabled);

  void beforeExecDestroyed(CUgraphExec Handle);
  void beforeNodeDestroyed(CUgraphNode Handle);
  /// Setting a node takes its handle, which dies with the graph.
  bool keeps(CUgraph Graph);
  void forget(const Module &M);
  void forget(const Context &In);

  /// The kernels that \p Replay started.
  std::vector<Suspect> kernelsOf(const PastLaunch &Replay);

private:
  struct Node : Identity {
    CUgraphNode Handle = nullptr; ///< Null if it must not be set.
    Context *In = nullptr;        ///< Null for a copy or a fill.
    LaunchConfig Config{};
    NodeOrigin Made;
    std::vector<std::string> Values;
    std::string Packed; ///< The arguments, if it has facts.
    std::vector<abi::PointerOrigin> Origins;
    Spans Touched{};
    bool IsCooperative = false, IsEnabled = true;

    // What the executable graph holds.
    LaunchOutcome Held;
    std::string WhyFull;
    bool RestsOnNeighbours = false;
    std::vector<uint64_t> Extras;
    PointerTables::Lease Table;
  };
  struct Share {
    LaunchStats::Entry *Entry;
    LaunchConfig Config;
    uint64_t Count;
  };
  struct Exec {
    CUgraphExec Handle = nullptr;
    CUgraph Graph = nullptr; ///< Null once it is destroyed.
    Context *In = nullptr;
    Outline Layout;
    std::vector<Node> Nodes; ///< One for each step of the layout.
    std::vector<Share> Tallies;
    bool IsTallied = false;
    bool HasDescribed = false, UsesTable = false, UsesHeap = false;
    /// A new allocation matters to a node whose contract has failed, or whose
    /// bounds rest on neighbours.
    bool HeedsAllocations = false;
    /// Without the hooks a neighbour may come unseen, so these nodes are
    /// planned again for each launch.
    std::vector<size_t> Unsteady;
    uint64_t NumLosses = 0, NumChanges = 0;
    uint64_t ProofsAsOf = 0;
    /// The losses as of which its copies and fills are good.
    uint64_t TransfersAsOf = 0;
    PointerTables::Lease Table;
  };
  /// Most of a graph's kernels come many times.
  using Identities = std::map<std::pair<Context *, const void *>, Identity>;

  // Nodes.cpp: from the program's node to what the executable graph holds.
  Node read(Context &Default, const Outline::Step &From, const Place &Where,
            Identities &Met);
  static void keepArguments(Node &N, LaunchRequest Request);
  void replace(Node &Old, Node New);
  CUresult set(const Exec &E, const Node &N, CUfunction Function,
               void **Arguments) const;
  /// Says whether the node is now to be counted otherwise.
  bool plan(Exec &E, Node &N, const Place &Where);
  void choose(Exec &E, Node &N, const Place &Where);
  void restore(Exec &E, Node &N);
  void release(Exec &E, Node &N);
  void planAll(Exec &E, const Place &Where);
  void tally(Exec &E);

  /// Gives nulls if either is not known.
  std::pair<Exec *, Node *> find(CUgraphExec Handle, CUgraphNode Wanted);
  PointerTables::Lease prepare(Exec &E, CUstream Stream, const Place &Where);
  bool hasBadTransfer(const CudaCall &Call, Exec &E);
  bool isInstantiated(CUgraph Graph) const;
  void erase(CUgraphExec Handle);
  void forgetNotes(CUgraph Graph);

  HostCalls &Calls;
  std::mutex Lock;
  std::map<CUgraphExec, Exec> Execs;
  Conditionals Branches;
  /// Graphs that the program has destroyed, and that are still needed.
  std::set<CUgraph> Kept;
  Workspace Work;
};

} // namespace gpubounds
