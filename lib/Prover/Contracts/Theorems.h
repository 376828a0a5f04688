// Keeps what Z3 has shown of a kernel, so that it is not shown again.
#pragma once

#include "Prover/Contracts/BoundSearch.h"

namespace gpubounds {

/// Slack >= 0 in Where, whenever the needs and the conditions hold. That stays
/// true if a need turns out not to be met.
struct Theorem {
  Polynomial Slack;
  const Scope *Where;
  ObligationSet Needs;
  IdSet Conditions;
};

class Theorems {
public:
  void add(const Polynomial &Slack, const Scope &Where, const Support &Why);
  /// Those whose greatest atom is \p Top, and that hold in \p Where whenever
  /// the needs and the conditions in \p Why do.
  llvm::SmallVector<const Theorem *> about(AtomId Top, const Scope &Where,
                                           const Support &Why) const;
  /// Whether one of those says that Slack >= 0.
  bool includes(const Polynomial &Slack, const Scope &Where,
                const Support &Why) const;

private:
  std::map<AtomId, std::vector<Theorem>> ByTop;
};

/// \p Where and those around it, as far as guards are looked for.
llvm::SmallVector<const Scope *> scopesAround(const Scope &Where);

} // namespace gpubounds
