// Evaluates a kernel's descriptor on the values of a launch.
#pragma once

#include "Runtime/Launch/ExprMemo.h"
#include "Runtime/Launch/LaunchRecords.h"

namespace gpubounds {

Wide valueOf(Input In, const LaunchFacts &Launch);

/// It keeps a contract's last inputs, and what they gave.
class ContractMemo {
public:
  ContractMemo() = default;
  explicit ContractMemo(const Kernel &K);

  bool holds(const LaunchFacts &Launch);

private:
  std::optional<ExprMemo> Contract;
};

/// As PointerUses::touchedAhead, by what one of a few threads touches.
/// \p Scratch is space that may be used again.
std::pair<uint64_t, uint64_t> touchedAhead(uint32_t Object,
                                           const LaunchFacts &Launch,
                                           std::vector<Wide> &Scratch);

/// The first pointer that is not aligned as the contract needs.
std::optional<uint32_t> misalignedIn(const LaunchFacts &Launch,
                                     const std::vector<uint32_t> &Buffers);

/// "a.cu:7:3 needs y holds at least n floats; n = 1001, bytes of y = 4000".
std::string explainFailure(const LaunchFacts &Launch,
                           const std::vector<uint32_t> &Buffers);

} // namespace gpubounds
