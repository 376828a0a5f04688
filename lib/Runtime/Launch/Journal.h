// The latest launches of all kernels, closed ones too. Once the driver has
// named a kernel that faulted, this tells who launched it, and with what.
#pragma once

#include "Runtime/Driver.h"
#include "Runtime/Graph/Captures.h"

#include <functional>
#include <list>

namespace gpubounds {

/// What the driver tells of any kernel. Never freed.
struct KernelFacts {
  std::string Symbol;
  /// Offsets and sizes. Before CUDA 12.4 there are none.
  std::vector<std::pair<uint32_t, uint32_t>> Params;
  /// Of its first launch, which shows whose kernel it is.
  std::atomic<uint32_t> StackNumber{0};

  size_t numBytes() const {
    return Params.empty() ? 0 : Params.back().first + Params.back().second;
  }
  /// Lays the arguments out as the GPU gets them. \p Into has numBytes.
  void pack(const LaunchRequest &Request, char *Into) const;
};

struct PastLaunch {
  const KernelFacts *Of = nullptr; ///< Null for a graph.
  const void *Graph = nullptr;
  CUcontext In = nullptr;
  LaunchConfig Config{};
  Place Where;
  uint64_t Stream = 0, Period = 0; ///< As LaunchStats has them.
  uint64_t Moment = 0;
};

/// A launch or a graph's node, as a report needs it.
struct Suspect : PastLaunch {
  std::string Arguments; ///< Packed, or empty if they are not known.
  std::optional<NodeOrigin> Node;
};

class Journal {
public:
  explicit Journal(const Driver &Cuda) : Cuda(Cuda) {}

  KernelFacts &factsOf(CUfunction Function, const char *Symbol);
  /// \p Request is null for a graph.
  void add(const PastLaunch &Launch, const LaunchRequest *Request);
  /// The oldest first.
  std::vector<Suspect> all();

private:
  /// A stream holds about a thousand launches.
  static constexpr size_t NumEntries = 1 << 12, NumBytes = 1 << 20,
                          LargestArguments = 1 << 15;

  const Driver &Cuda;
  std::mutex Lock;
  std::map<std::string, std::list<KernelFacts>, std::less<>> Facts;
  /// Rings. A launch's arguments may run on past the end.
  std::vector<std::pair<PastLaunch, uint64_t>> Entries;
  std::vector<char> Bytes;
  uint64_t NextEntry = 0, NextByte = 0;
};

} // namespace gpubounds
