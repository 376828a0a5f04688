// Puts a bound to Z3. Each product of atoms is a variable of its own, so the
// query is linear: quick, and decided the same way every time. Whatever holds
// for any values of those variables holds for the true products.
#pragma once

#include "Prover/Contracts/Theorems.h"

namespace gpubounds {

/// A query that is unsatisfiable only if Slack >= 0 in \p Where, whenever the
/// needs and the conditions in \p Why hold. Empty if it is too large to write.
std::string writeQuery(const Polynomial &Slack, const Scope &Where,
                       const Support &Why, const AtomTable &Atoms,
                       const BoundSearch &Search);

/// How many atoms a short query defines.
constexpr unsigned MostNearAtoms = 12;

/// As writeQuery, but it defines only the atoms nearest to \p Slack, and takes
/// what \p Earlier says of the others. So the links of a chain are not proved
/// again for each that follows.
std::string writeShortQuery(const Polynomial &Slack, const Scope &Where,
                            const Support &Why, const AtomTable &Atoms,
                            const BoundSearch &Search, const Theorems &Earlier);

} // namespace gpubounds
