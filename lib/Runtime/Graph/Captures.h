// What was known of a launch or a copy when a stream captured it. A graph is
// given bounds only later, and its nodes keep nothing but values.
#pragma once

#include "Format/Descriptor.h"
#include "Runtime/Driver.h"
#include "Runtime/Report/CallSites.h"

#include <unordered_map>

namespace gpubounds {

struct NodeOrigin {
  uint32_t Number = 0; ///< Nodes count from 0, in the order they were made.
  bool IsCaptured = false;
  Place Where; ///< Else where its graph was instantiated or updated.
  uint64_t Moment = 0;
};

class Captures {
public:
  struct Note {
    Place Where;
    uint64_t Moment = 0;
    /// For a kernel with a descriptor, the values that Pointers holds for.
    const Kernel *Of = nullptr;
    std::vector<Wide> Fields;
    /// How the host made them.
    std::vector<abi::PointerOrigin> Pointers;
  };
  static std::vector<Wide> fieldsOf(const Kernel &K, void **Arguments);

  void add(CapturedNode Made, Note Facts);
  /// \p Node is being instantiated.
  std::optional<Note> find(CapturedNode Node);
  void forget(CUgraph Graph);
  /// The program makes its graphs where gpubounds sees it.
  void claim() { IsAnyClaimed = true; }
  /// The kernels with checks that were captured, if no capture was seen to end
  /// and no graph to be instantiated.
  std::vector<const Kernel *> unclaimed();

  /// Only the hooks count these.
  std::atomic<int> NumUnderWay{0};

private:
  std::mutex Lock;
  std::map<CUgraph, std::unordered_map<CUgraphNode, Note>> Graphs;
  size_t NumNotes = 0;
  std::atomic<bool> IsAnyClaimed{false};
};

} // namespace gpubounds
