// Meets the encoder's needs: the search proposes bounds, Z3 proves them, and
// what is left to ask of the launch becomes a clause.
#pragma once

#include "Prover/BoundSearch.h"
#include "Prover/Clauses.h"
#include "Solver/Solver.h"

namespace gpubounds {

class Obligations {
public:
  Obligations(Encoder &Encoded, Solver &Z3, int64_t &Budget);

  /// The clauses under which all of \p Needed is met, or nothing if it cannot
  /// be.
  std::optional<std::vector<const Clause *>> clausesFor(const NeedSet &Needed);

  /// The hopes that proved vain.
  const Hopes &failedHopes() const { return Failed; }

private:
  struct Outcome {
    enum : uint8_t { Untried, InProgress, Met, Unmet } State = Untried;
    bool WasAssumed = false;
    std::optional<Clause> AtLaunch;
    NeedSet RestsOn;
  };

  bool meetAll(const NeedSet &Needed);
  bool meet(NeedId Id);
  bool prove(const Need &N, Outcome &Result);
  Clause::Way wayOf(const Bound &B) const;
  bool isProved(const Need &N, const Bound &B, const Scope &Where);
  std::vector<const Fact *> launchGuards(const Scope &Where);
  std::optional<Bound> underLaunchGuards(const Bound &B,
                                         llvm::ArrayRef<const Fact *> Guards,
                                         unsigned Steps);

  Encoder &Encoded;
  Solver &Z3;
  int64_t &Budget;
  Samples Launches;
  BoundSearch Search;
  std::map<NeedId, Outcome> Outcomes;
  std::vector<NeedId> MetInOrder;
  Hopes Failed;
  unsigned Depth = 0;
};

} // namespace gpubounds
