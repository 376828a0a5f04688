// A contract in the source's names: "y holds at least n floats".
#pragma once

#include "Analysis/Accesses.h"
#include "Prover/Contracts/Clauses.h"

namespace gpubounds {

std::vector<std::string> describeClauses(const std::vector<Clause> &Clauses,
                                         const AtomTable &Atoms,
                                         const KernelAccesses &Kernel);

} // namespace gpubounds
