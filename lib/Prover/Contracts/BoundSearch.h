// Guesses how low a polynomial can go over all threads, as a polynomial in the
// launch's values. It eliminates one atom at a time, greatest first, as Fourier
// and Motzkin do. Nothing here is trusted: Z3 checks each bound that is used.
#pragma once

#include "Prover/Contracts/PolynomialEncoder.h"
#include "Prover/Contracts/Samples.h"

#include "llvm/ADT/DenseSet.h"

namespace gpubounds {

/// An instance of a law of multiplication, which lets Z3 stay linear:
/// A >= 0 and B >= 0 give A * B >= 0, or else B = 0 gives A * B = 0.
struct Lemma {
  Polynomial A, B;
  bool IsEquation = false;
};

/// What a bound rests on.
struct Support {
  ObligationSet Needs;
  IdSet Atoms;      ///< Those whose facts were used.
  IdSet Lemmas;     ///< Numbers for BoundSearch::lemma.
  IdSet Conditions; ///< Numbers for BoundSearch::condition.
  /// It allows for whatever a wide integer, such as a loaded one, may hold.
  bool IsForAnyValue = false;
  /// It is the better of such a bound and another.
  bool IsCappedByType = false;

  Support &operator|=(const Support &Other);
};

struct Bound {
  Polynomial Value;
  Support Why;
};

using Bounds = std::vector<Bound>;

/// A guard, or what follows from one for the atoms below its greatest.
struct Consequence {
  Polynomial Slack;
  std::vector<Polynomial> Premises;
  std::vector<Lemma> Lemmas;
  Support Why;
};

std::vector<Consequence>
consequencesOf(const Scope &Own, const AtomTable &Atoms, Samples &Launches);

class BoundSearch {
public:
  using NeedsAreMet = std::function<bool(const ObligationSet &)>;

  /// Each step takes one from \p Budget.
  BoundSearch(AtomTable &Atoms, Samples &Launches, NeedsAreMet AreMet,
              int64_t &Budget)
      : Atoms(Atoms), Launches(Launches), AreMet(std::move(AreMet)),
        Budget(Budget) {}

  /// Each of the results is a lower bound. None means that none was found.
  Bounds lowerBounds(const Polynomial &P, const Scope &Where);
  /// For when a need that was taken as met turns out not to be.
  void forget() { Known.clear(); }

  const Lemma &lemma(uint64_t Id) const { return Lemmas[Id]; }
  /// A uniform polynomial that must not be negative.
  const Polynomial &condition(uint64_t Id) const { return Conditions[Id]; }

private:
  /// The polynomial Coefficient * Atom + ..., with Coefficient of that Sign.
  struct Goal {
    const Polynomial &Whole;
    AtomId Atom;
    Polynomial Coefficient;
    int Sign;
    const Scope &Where;
  };

  Bounds search(const Polynomial &P, const Scope &Where);
  Bounds eliminate(const Polynomial &Varying, const Scope &Where);
  const std::vector<Consequence> &consequencesIn(const Scope &Own);
  bool isDetour(const Fact &F, const Goal &G) const;
  bool useGuards(const Goal &G, Bounds &Out);
  void useFact(const Goal &G, Consequence Known, Bounds &Out);
  void substitute(const Goal &G, const Polynomial &Slack,
                  const Polynomial &Multiplier, Support Why, Bounds &Out);
  const Scope *withoutSpentCases(const Scope *Where, AtomId Top);
  std::optional<Bound> splitCases(const Goal &G);
  int signOf(const Polynomial &P, const Scope &Where, Support &Why);
  void addCondition(const Polynomial &Slack, Support &Why);
  bool establish(const Polynomial &Slack, const Scope &Where, Support &Why);
  Polynomial roundDown(const Polynomial &Varying, const Polynomial &Uniform,
                       const Polynomial &Divisor, Support &Why);
  void note(Lemma L, Support &Why);
  std::optional<Bound> best(Bounds All);
  Samples::Mask whereUsable(const Bound &B);
  std::vector<unsigned> timesBest(const Bounds &All);
  void prune(Bounds &All);

  AtomTable &Atoms;
  Samples &Launches;
  NeedsAreMet AreMet;
  int64_t &Budget;
  int StepsLeft = 0;
  unsigned Depth = 0;
  std::map<std::pair<const Scope *, Polynomial>, Bounds> Known;
  std::map<const Scope *, std::vector<Consequence>> Consequences;
  std::map<std::tuple<const Scope *, AtomId, size_t>, Scope> CaseScopes;
  llvm::DenseSet<const Scope *> IsCase;
  std::deque<Lemma> Lemmas;
  std::deque<Polynomial> Conditions;
  std::map<std::tuple<Polynomial, Polynomial, bool>, uint64_t> LemmaIds;
  std::map<Polynomial, uint64_t> ConditionIds;
};

/// How far up the dominator tree guards are looked for.
constexpr unsigned MostScopes = 64;

} // namespace gpubounds
