// The reports about the host's own calls.
#pragma once

#include "Runtime/Report/Report.h"

namespace gpubounds {

class HostText {
public:
  HostText(Allocations &Memory, CallSites &Sites)
      : Memory(Memory), Sites(Sites) {}

  /// \p A is the allocation that the pointer is in, was in, or lies after.
  Report badFree(const abi::FreeCall &Call, const std::optional<Allocation> &A);
  Report badTransfer(const abi::Call &Call, const abi::Span &S,
                     const std::optional<Allocation> &A);

private:
  Report start(const char *Kind, const std::string &What,
               const abi::Call &Call);

  Allocations &Memory;
  CallSites &Sites;
};

} // namespace gpubounds
