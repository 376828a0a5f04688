// The latest checked launches, for the reports that arrive after them.
#pragma once

#include "Format/Descriptor.h"
#include "Runtime/Graph/Captures.h"
#include "Runtime/Memory/LiveMemory.h"

#include <memory>

namespace gpubounds {

struct LaunchHeader {
  const Kernel *Launched = nullptr;
  LaunchConfig Config{};
  Place Where;
  const void *Graph = nullptr; ///< The executable graph that it is a node of.
};

struct LaunchFacts : LaunchHeader {
  std::vector<Wide> Fields;
  std::vector<Buffer> Buffers; ///< By object; the other objects' mean nothing.
  std::optional<NodeOrigin> Node;
};

class LaunchRecords {
public:
  /// Gives the launch's number. It takes no lock.
  uint64_t add(const LaunchFacts &Launch, const std::vector<uint32_t> &Buffers);

  /// Whether a launch made now may still use \p Number.
  bool isRecent(uint64_t Number) const {
    return NextWord.load(std::memory_order_relaxed) - Number < NumWords / 4;
  }

  /// For a node of a graph, which may run until it is retired.
  uint64_t pin(const LaunchFacts &Launch);
  void retire(uint64_t Number);
  void graphLaunched(const void *Graph, const Place &Where);
  void graphDestroyed(const void *Graph);

  /// Nothing if it has been overwritten.
  std::optional<LaunchFacts> find(uint64_t Number);

private:
  std::optional<LaunchFacts> findPinned(uint64_t Number);

  /// For the thousand launches that the driver lets a stream queue up, each
  /// with forty fields and eight pointers.
  static constexpr uint64_t NumWords = 1 << 18;
  static constexpr uint64_t IsPinned = uint64_t(1) << 63;

  /// A ring. A launch's number is the place of its first word, and its record
  /// runs on past the end. CUDA's limit on parameters keeps that short.
  std::unique_ptr<uint64_t[]> Words{new uint64_t[2 * NumWords]};
  std::atomic<uint64_t> NextWord{1};

  std::mutex Lock;
  uint64_t NumPinned = 0;
  std::map<uint64_t, LaunchFacts> Pinned;
  std::deque<uint64_t> Retired;
  std::map<const void *, Place> GraphLaunches;
};

} // namespace gpubounds
