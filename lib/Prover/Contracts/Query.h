// Puts a bound to Z3. Each product of atoms is a variable of its own, so the
// query is linear: quick, and decided the same way every time. Whatever holds
// for any values of those variables holds for the true products.
#pragma once

#include "Prover/Contracts/BoundSearch.h"

namespace gpubounds {

/// A query that is unsatisfiable only if Slack >= 0 in \p Where, whenever the
/// needs and the conditions in \p Why hold. Empty if it is too large to write.
std::string writeQuery(const Polynomial &Slack, const Scope &Where,
                       const Support &Why, const AtomTable &Atoms,
                       const BoundSearch &Search);

} // namespace gpubounds
