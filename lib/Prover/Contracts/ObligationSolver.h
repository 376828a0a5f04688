// Meets the encoder's needs: the search proposes bounds, Z3 proves them, and
// what is left to ask of the launch becomes a clause.
#pragma once

#include "Prover/Contracts/BoundSearch.h"
#include "Prover/Contracts/Clauses.h"
#include "Prover/Contracts/Query.h"
#include "Solver/Solver.h"

namespace gpubounds {

class ObligationSolver {
public:
  ObligationSolver(PolynomialEncoder &Encoded, Solver &Z3, int64_t &Budget);

  /// The clauses under which all of \p Needed is met, or nothing if it cannot
  /// be.
  std::optional<std::vector<const Clause *>>
  clausesFor(const ObligationSet &Needed);

  /// Whether \p C is met only by a pointer that is well into its buffer.
  bool needsRoomBefore(const Clause &C);

  /// Those whose obligations could not be met.
  const Assumptions &failedAssumptions() const { return Failed; }
  /// Those of them that did not fail for want of another.
  const Assumptions &causes() const { return FailedAlone; }

private:
  struct Outcome {
    enum : uint8_t { Untried, InProgress, Met, Unmet } State = Untried;
    bool WasAssumed = false;
    std::optional<Clause> AtLaunch;
    ObligationSet RestsOn;
    /// It is unmet, and may be met or gone once an assumption is given up.
    bool IsExcuse = false;
    /// The search found one, if not one that launches meet.
    bool HasBound = false;
  };

  bool meetAll(const ObligationSet &Needed);
  bool meet(ObligationId Id);
  bool prove(const Obligation &N, Outcome &Result);
  std::optional<ObligationSet> whyUnreached(const Scope &Where);
  Clause::Way wayOf(const Bound &B) const;
  bool isUnsatisfiable(const std::string &Query);
  bool isProved(const Obligation &N, const Bound &B, const Scope &Where);
  std::vector<const Fact *> launchGuards(const Scope &Where);
  std::optional<Bound> underLaunchGuards(const Bound &B,
                                         llvm::ArrayRef<const Fact *> Guards,
                                         unsigned Steps);

  PolynomialEncoder &Encoded;
  Solver &Z3;
  int64_t &Budget;
  Samples Launches, NearStart;
  BoundSearch Search;
  std::map<ObligationId, Outcome> Outcomes;
  std::vector<ObligationId> MetInOrder;
  /// For each way in which a scope's own guards cannot hold, its needs.
  std::map<const Scope *, std::vector<ObligationSet>> Clashes;
  Theorems Shown;
  Assumptions Failed, FailedAlone;
  uint64_t NumExcuses = 0;
  unsigned Depth = 0;
};

} // namespace gpubounds
