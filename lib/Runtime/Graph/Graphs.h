// Checks the kernels in CUDA graphs. A graph keeps the program's own functions,
// and only the nodes of an executable graph are set to variants. So all of the
// program's handles work as ever, and graphs that cannot be cloned are covered.
#pragma once

#include "Runtime/Graph/Outline.h"
#include "Runtime/Launch/Stages.h"

#include <set>

namespace gpubounds {

class Graphs : LaunchStages {
public:
  explicit Graphs(const LaunchStages &Stages) : LaunchStages(Stages) {}

  void instantiated(CUgraphExec Handle, CUgraph Graph, uint64_t Flags,
                    const abi::CallChain &Where);
  int launch(const CudaCall &Call, CUgraphExec Handle, CUstream Stream);
  void updated(CUgraphExec Handle, CUgraphNode Child, CUgraph Graph,
               const abi::CallChain &Where);
  void kernelChanged(const CudaCall &Call, CUgraphExec Handle,
                     CUgraphNode Changed, const LaunchRequest &Request);

  /// Puts the originals back, and leaves the graph alone from now on.
  void abandon(CUgraphExec Handle);
  void beforeExecDestroyed(CUgraphExec Handle);
  void beforeNodeDestroyed(CUgraphNode Handle);
  /// Setting a node takes its handle, which dies with the graph.
  bool keeps(CUgraph Graph);
  void forget(const Module &M);
  void forget(const Context &In);

private:
  struct Node : Identity {
    CUgraphNode Handle = nullptr; ///< Null if it must not be set.
    LaunchConfig Config{};
    std::vector<std::string> Values;
    CapturedOrigins::Origins Origins;
    bool IsCooperative = false;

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
    CUgraph Graph = nullptr;
    Context *In = nullptr;
    Outline Layout;
    std::vector<Node> Nodes; ///< One for each kernel of the layout.
    std::vector<Share> Tallies;
    bool UsesTable = false, UsesHeap = false;
    /// A new allocation can only matter to a node whose contract has failed.
    bool HasFailedContract = false;
    bool RestsOnNeighbours = false;
    uint64_t NumLosses = 0, NumChanges = 0;
    PointerTables::Lease Table;
  };

  Node read(Context &In, CUgraphNode Handle);
  static void keepArguments(Node &N, void **Arguments);
  void replace(Node &Old, Node New);
  CUresult set(const Exec &E, const Node &N, CUfunction Function,
               void **Arguments) const;
  void plan(Exec &E, Node &N, const Place &Where);
  void restore(Exec &E, Node &N);
  void release(Exec &E, Node &N);
  void planAll(Exec &E, const Place &Where);
  void tally(Exec &E);
  bool isInstantiated(CUgraph Graph) const;
  void erase(CUgraphExec Handle);

  std::mutex Lock;
  std::map<CUgraphExec, Exec> Execs;
  /// Graphs that the program has destroyed, and that are still needed.
  std::set<CUgraph> Kept;
  Workspace Work;
};

} // namespace gpubounds
