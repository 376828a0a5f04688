// A contract in the source's names: "y holds at least n floats".
#pragma once

#include "Analysis/Accesses.h"
#include "Prover/Contracts/Clauses.h"

namespace gpubounds {

struct ContractWords {
  std::vector<std::string> ByClause;
  /// Enough for all of them to hold, with each condition once and sizes first.
  std::vector<std::string> Requirements;
};

ContractWords describeClauses(const std::vector<Clause> &Clauses,
                              const AtomTable &Atoms,
                              const KernelAccesses &Kernel);

} // namespace gpubounds
