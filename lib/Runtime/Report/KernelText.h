// The reports about what kernels did.
#pragma once

#include "Runtime/Launch/LaunchRecords.h"
#include "Runtime/Report/Report.h"

namespace gpubounds {

/// The first bad access on a source line, and all that is known about it.
struct Fault {
  abi::FaultRecord Record{};
  const Kernel *In = nullptr; ///< The kernel or the function that has the site.
  const Site *At = nullptr;
  /// In a function, the object may be a caller's.
  const Kernel *ObjectsOwner = nullptr;
  size_t ObjectNumber = 0;
  int Device = 0;
  uint64_t Count = 0; ///< Of bad accesses on the line; 0 if it is not known.
  std::optional<LaunchFacts> Launch;
  bool HasHappened = true; ///< Else the solver has found that it would.
};

Report describe(const Fault &F, Allocations &Memory, CallSites &Sites);

} // namespace gpubounds
