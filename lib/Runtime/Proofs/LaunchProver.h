// Puts a kernel's obligations to Z3, with the values of real launches.
#pragma once

#include "Runtime/Proofs/Family.h"
#include "Solver/Models.h"

namespace gpubounds {

/// Whether no thread of any launch in \p Launches meets any of \p Conditions.
bool proveFamily(const ExprList &Exprs, const std::vector<ExprId> &Conditions,
                 const std::vector<Parameter> &Parameters,
                 const Family &Launches, Solver &Z3);

/// A thread that is sure to make a bad access.
struct CertainFault {
  size_t Site;
  Assignment Thread;
  Wide Offset;
};

/// \p Launch gives the inputs that are the same for all threads. There is at
/// most one fault for each site.
std::vector<CertainFault>
findCertainFaults(const Kernel &K, const std::function<Wide(Input)> &Launch,
                  Solver &Z3);

} // namespace gpubounds
