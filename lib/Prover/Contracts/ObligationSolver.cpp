#include "Prover/Contracts/ObligationSolver.h"

using namespace llvm;

namespace gpubounds {

/// A query takes about as long as this many steps of the search.
constexpr int64_t QueryCost = 20, UndecidedCost = 2000;
constexpr unsigned DeepestNeed = 48;

ObligationSolver::ObligationSolver(PolynomialEncoder &Encoded, Solver &Z3,
                                   int64_t &Budget)
    : Encoded(Encoded), Z3(Z3), Budget(Budget), Launches(Encoded.Atoms),
      NearStart(Encoded.Atoms, /*BytesBefore=*/64),
      Search(
          Encoded.Atoms, Launches,
          [this](const ObligationSet &Needed) { return meetAll(Needed); },
          Budget) {}

bool ObligationSolver::meetAll(const ObligationSet &Needed) {
  // Trying them all finds the false assumptions in one round.
  bool All = true;
  for (ObligationId Id : ObligationSet(Needed))
    All &= meet(Id);
  return All;
}

bool ObligationSolver::meet(ObligationId Id) {
  Outcome &Known = Outcomes[Id];
  // A need can come back to itself only over a loop's back edge, where it is
  // the hypothesis of the induction.
  Known.WasAssumed |= Known.State == Outcome::InProgress;
  NumExcuses += Known.State == Outcome::Unmet && Known.IsExcuse;
  if (Known.State != Outcome::Untried)
    return Known.State != Outcome::Unmet;
  if (Depth == DeepestNeed)
    return false;

  Known.State = Outcome::InProgress;
  size_t FirstNested = MetInOrder.size();
  const Obligation &N = Encoded.Needs[Id];
  Outcome Result{Outcome::Met, false, std::nullopt, N.Parts};
  uint64_t EarlierExcuses = NumExcuses;
  ++Depth;
  bool IsMet = meetAll(N.Parts) && (!N.Where.Block || prove(N, Result));
  --Depth;
  if (IsMet) {
    Known = std::move(Result);
    MetInOrder.push_back(Id);
    return true;
  }
  if (Known.WasAssumed) {
    for (ObligationId Nested : drop_begin(MetInOrder, FirstNested))
      Outcomes.erase(Nested);
    MetInOrder.resize(FirstNested);
    Search.forget();
  }
  Known.State = Outcome::Unmet;
  Failed.insert(N.RaisedBy.begin(), N.RaisedBy.end());
  bool IsExcused = NumExcuses != EarlierExcuses && !Result.HasBound;
  if (!IsExcused)
    FailedAlone.insert(N.RaisedBy.begin(), N.RaisedBy.end());
  NumExcuses += Known.IsExcuse = IsExcused || !N.RaisedBy.empty();
  return false;
}

Clause::Way ObligationSolver::wayOf(const Bound &B) const {
  Clause::Way Way;
  if (!Encoded.Atoms.isNeverNegative(B.Value))
    Way.push_back(B.Value);
  for (uint64_t Id : B.Why.Conditions)
    Way.push_back(Search.condition(Id));
  return Way;
}

bool ObligationSolver::isUnsatisfiable(const std::string &Query) {
  if (Query.empty())
    return false;
  Answer::Status Status = Z3.check(Query).Result;
  Budget -= Status == Answer::Unknown ? UndecidedCost : QueryCost;
  return Status == Answer::Unsat;
}

bool ObligationSolver::isProved(const Obligation &N, const Bound &B,
                                const Scope &Where) {
  Polynomial Slack = N.Slack - B.Value;
  if (Slack == 0)
    return true;
  if (Wide Common = Slack.content())
    Slack = Slack.quotient(Common);
  if (Shown.includes(Slack, Where, B.Why))
    return true;
  if (Budget <= 0)
    return false;
  bool Holds =
      (B.Why.Atoms.size() > MostNearAtoms &&
       isUnsatisfiable(writeShortQuery(Slack, Where, B.Why, Encoded.Atoms,
                                       Search, Shown))) ||
      isUnsatisfiable(writeQuery(Slack, Where, B.Why, Encoded.Atoms, Search));
  if (Holds)
    Shown.add(Slack, Where, B.Why);
  return Holds;
}

/// The nearest guards that speak only of the launch's values.
std::vector<const Fact *> ObligationSolver::launchGuards(const Scope &Where) {
  constexpr size_t MostGuards = 8;
  std::vector<const Fact *> Guards;
  unsigned Climbed = 0;
  for (const Scope *S = &Where; S && Climbed++ < MostScopes; S = S->Parent)
    for (const Fact &Guard : S->Guards)
      if (Guard.Slack.isUniform() && Guards.size() < MostGuards &&
          meetAll(Guard.Needs))
        Guards.push_back(&Guard);
  return Guards;
}

/// A bound that is never negative, if \p Guards make \p B so.
std::optional<Bound> ObligationSolver::underLaunchGuards(
    const Bound &B, ArrayRef<const Fact *> Guards, unsigned Steps) {
  if (Encoded.Atoms.isNeverNegative(B.Value))
    return B;
  AtomId Top = B.Value.top();
  for (const Fact *Guard : Guards) {
    if (!Steps || !Top || Guard->Slack.top() != Top)
      continue;
    std::optional<Polynomial> Times = B.Value.coefficientOf(Top).exactQuotient(
        Guard->Slack.coefficientOf(Top));
    if (!Times || !(Times->asConstant() > 0))
      continue;
    Bound Lower{B.Value - *Times * Guard->Slack, B.Why};
    Lower.Why.Needs |= Guard->Needs;
    Lower.Why.Atoms.insert(Top);
    if (std::optional<Bound> Found =
            underLaunchGuards(Lower, Guards, Steps - 1))
      return Found;
  }
  return std::nullopt;
}

/// What it rests on if the guards rule each other out. An optimiser leaves such
/// code, as where it unrolls a loop that makes one round.
std::optional<ObligationSet>
ObligationSolver::whyUnreached(const Scope &Where) {
  auto IsSure = [&](const Fact &F) {
    return none_of(F.Needs,
                   [&](ObligationId Id) { return Encoded.Needs[Id].IsGuess; });
  };
  auto IsFalse = [&](const Polynomial &Slack) {
    return Encoded.Atoms.isNeverNegative(-Slack - 1);
  };
  SmallVector<const Scope *> Around = scopesAround(Where);
  for (auto [Depth, Own] : enumerate(Around)) {
    auto [It, IsNew] = Clashes.try_emplace(Own);
    std::vector<ObligationSet> &Found = It->second;
    for (size_t I = 0; IsNew && I < Own->Guards.size(); ++I) {
      const Fact &Guard = Own->Guards[I];
      if (!IsSure(Guard))
        continue;
      if (IsFalse(Guard.Slack))
        Found.push_back(Guard.Needs);
      for (const Scope *Outer : drop_begin(Around, Depth))
        for (const Fact &Other : Outer->Guards)
          if (Other.Slack.top() == Guard.Slack.top() && IsSure(Other) &&
              (Guard.Slack + Other.Slack).asConstant().value_or(0) < 0)
            Found.emplace_back(Guard.Needs) |= Other.Needs;
    }
    for (const ObligationSet &Needed : Found)
      if (meetAll(Needed))
        return Needed;
  }
  return std::nullopt;
}

bool ObligationSolver::prove(const Obligation &N, Outcome &Result) {
  const Scope &Where = Encoded.scopeAt(N.Where);
  if (std::optional<ObligationSet> Why = whyUnreached(Where)) {
    Result.RestsOn |= *Why;
    return true;
  }
  Bounds All;
  if (std::optional<Wide> Low = Encoded.Atoms.range(N.Slack).Low; Low >= 0)
    All = {{0}};
  else
    All = Search.lowerBounds(N.Slack, Where);
  std::sort(All.begin(), All.end(), [](const Bound &A, const Bound &B) {
    return std::pair(A.Why.Needs.size(), A.Value) <
           std::pair(B.Why.Needs.size(), B.Value);
  });
  Result.HasBound =
      any_of(All, [](const Bound &B) { return !B.Why.IsForAnyValue; });
  auto AlwaysHolds = [&](ArrayRef<const Fact *> Guards) {
    return any_of(All, [&](const Bound &Found) {
      std::optional<Bound> B = underLaunchGuards(Found, Guards, /*Steps=*/3);
      if (!B || !wayOf(*B).empty() || !isProved(N, *B, Where))
        return false;
      Result.RestsOn |= B->Why.Needs;
      return true;
    });
  };
  if (AlwaysHolds({}))
    return true;
  std::vector<const Fact *> Guards = launchGuards(Where);
  if (!Guards.empty() && AlwaysHolds(Guards))
    return true;

  Clause Left;
  Samples::Mask Covered, Unreached;
  for (const Fact *Guard : Guards)
    Unreached |= ~Launches.holds(Guard->Slack);
  for (const Bound &B : All) {
    Clause::Way Way = wayOf(B);
    Samples::Mask Holds = ~Samples::Mask();
    for (const Polynomial &P : Way)
      Holds &= Launches.holds(P);
    // An assumption is not worth a contract that only a block or two can meet,
    // or only sizes that overflow.
    if (!N.RaisedBy.empty() && Holds.any() &&
        (Holds & Samples::withSeveralBlocks() &
         Launches.withModestProducts(B.Value))
            .none())
      continue;
    SmallVector<bool> Lopsided;
    if (Way.size() == 1)
      Lopsided = Launches.holdsIfLopsided(Way[0]);
    if (N.IsGuess && Unreached.none() && is_contained(Lopsided, false))
      continue;
    // An unsigned difference seldom wraps on purpose.
    if (N.IsExpected ||
        (Holds.none() && !N.RaisedBy.empty() && is_contained(Lopsided, true)))
      Holds.set(0);
    // Any int times n fits where n is 0 or 1, as it is in some samples.
    if (!Holds[Samples::Large] &&
        (B.Why.IsForAnyValue ||
         (B.Why.IsCappedByType && !Holds[Samples::Middling])))
      continue;
    if (Way.empty() || Holds.none() ||
        (N.IsGuess && !(Holds | Unreached).all()) || !isProved(N, B, Where))
      continue;
    Covered |= Holds;
    Left.Ways.push_back(std::move(Way));
    Result.RestsOn |= B.Why.Needs;
  }
  if (Covered.none())
    return false;
  // Where one of those guards fails, no thread gets to the need.
  for (const Fact *Guard : Guards) {
    Left.Ways.push_back({-Guard->Slack - 1});
    Result.RestsOn |= Guard->Needs;
  }
  Result.AtLaunch = std::move(Left);
  return true;
}

bool ObligationSolver::needsRoomBefore(const Clause &C) {
  auto HoldsIn = [&](Samples &In) {
    Samples::Mask Any;
    for (const Clause::Way &Way : C.Ways) {
      Samples::Mask All = ~Samples::Mask();
      for (const Polynomial &P : Way)
        All &= In.holds(P);
      Any |= All;
    }
    return Any;
  };
  return (HoldsIn(Launches) & ~HoldsIn(NearStart))[Samples::Large];
}

std::optional<std::vector<const Clause *>>
ObligationSolver::clausesFor(const ObligationSet &Needed) {
  if (!meetAll(Needed))
    return std::nullopt;
  std::vector<const Clause *> Clauses;
  SmallVector<ObligationId> Work(Needed.begin(), Needed.end());
  DenseSet<ObligationId> Seen(Needed.begin(), Needed.end());
  while (!Work.empty()) {
    ObligationId Id = Work.pop_back_val();
    if (!meet(Id))
      return std::nullopt;
    const Outcome &O = Outcomes[Id];
    if (O.AtLaunch)
      Clauses.push_back(&*O.AtLaunch);
    for (ObligationId Next : O.RestsOn)
      if (Seen.insert(Next).second)
        Work.push_back(Next);
  }
  return Clauses;
}

} // namespace gpubounds
