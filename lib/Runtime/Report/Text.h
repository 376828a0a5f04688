// The words of a report.
#pragma once

#include "Contract/Descriptor.h"
#include "Runtime/Launch/History.h"

namespace gpubounds {

/// The first bad access on a source line, and all that is known about it.
struct Fault {
  const Kernel *In = nullptr;
  const Site *At = nullptr;
  abi::FaultRecord Record{};
  uint64_t Count = 0; ///< Of bad accesses on the line; 0 if it is not known.
  std::optional<LaunchFacts> Launch;
  std::vector<std::string> AllocatedAt, LaunchedAt;

  /// Null unless the object is a buffer and the launch is remembered.
  const Buffer *buffer() const;
};

std::string describe(const Fault &F, int ProcessId);

} // namespace gpubounds
