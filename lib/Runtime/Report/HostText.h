// The reports about the host's own calls.
#pragma once

#include "Runtime/Report/Report.h"

namespace gpubounds {

class HostText {
public:
  HostText(Allocations &Memory, CallSites &Sites)
      : Memory(Memory), Sites(Sites) {}

  /// \p A is the allocation that the pointer is in, was in, or lies after.
  Report badFree(const FreeCall &Call, const std::optional<Allocation> &A);
  Report badPart(const CudaCall &Call, const Buffer &Parent, uint64_t Bytes);
  Report badTransfer(const CudaCall &Call, const Span &S,
                     const std::optional<Allocation> &A);
  Report badOperand(const CudaCall &Call, const LibraryOperand &O,
                    const Buffer &Reach);

private:
  Report start(ReportKind Kind, const std::string &What, const CudaCall &Call);

  Allocations &Memory;
  CallSites &Sites;
};

} // namespace gpubounds
