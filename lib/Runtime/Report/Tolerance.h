// Which bad accesses a launch is to make, because a suppression may cover them.
// The GPU cannot match patterns, so this errs toward making them. What is
// reported is decided later, and exactly.
#pragma once

#include "Runtime/Launch/Contexts.h"
#include "Runtime/Report/Suppressions.h"

namespace gpubounds {

class Tolerance {
public:
  Tolerance(const Suppressions &Rules, Modules &Code, Allocations &Memory)
      : Rules(Rules), Code(Code), Memory(Memory) {}

  /// Any report may come to name \p Texts, which are host lines or the names of
  /// regions, each ended by a NUL.
  void noteHostTexts(std::string_view Texts);
  /// For abi::ExtraTolerated.
  uint64_t sitesOf(LoadedKernel &K);

private:
  bool mayCover(const std::string &Subject) const;
  uint64_t coveredSites(const Kernel &K, uint64_t Counters) const;

  const Suppressions &Rules;
  Modules &Code;
  Allocations &Memory;
  std::atomic<bool> NamesHost{false};
};

} // namespace gpubounds
