#include "Prover/Contracts/BoundSearch.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

constexpr int StepsPerSearch = 400;
/// Over all searches, since one that asks whether a need is met starts another.
constexpr unsigned DeepestSearch = 128;
constexpr size_t MostBounds = 5, MostCases = 8;

Support &Support::operator|=(const Support &Other) {
  Needs |= Other.Needs;
  Atoms |= Other.Atoms;
  Lemmas |= Other.Lemmas;
  Conditions |= Other.Conditions;
  IsForAnyValue |= Other.IsForAnyValue;
  IsCappedByType |= Other.IsCappedByType;
  return *this;
}

void BoundSearch::note(Lemma L, Support &Why) {
  auto [It, IsNew] =
      LemmaIds.try_emplace({L.A, L.B, L.IsEquation}, Lemmas.size());
  if (IsNew)
    Lemmas.push_back(std::move(L));
  Why.Lemmas.insert(It->second);
}

Bounds BoundSearch::lowerBounds(const Polynomial &P, const Scope &Where) {
  SaveAndRestore Fresh(StepsLeft, StepsPerSearch);
  return search(P, Where);
}

Bounds BoundSearch::search(const Polynomial &P, const Scope &Where) {
  if (P.isTooLarge())
    return {};
  if (P.isUniform())
    return {{P}};
  // a[i] and b[i + 1] share one search.
  Polynomial Varying = P.varyingPart(), Uniform = P - Varying;
  Wide Scale = Varying.content();
  std::pair Key(&Where, Varying.quotient(Scale));
  Bounds Result;
  if (auto It = Known.find(Key); It != Known.end()) {
    Result = It->second;
  } else {
    Result = eliminate(Key.second, Where);
    if (StepsLeft > 0)
      Known[Key] = Result;
  }
  for (Bound &B : Result)
    B.Value = B.Value * Scale + Uniform;
  erase_if(Result, [](const Bound &B) { return B.Value.isTooLarge(); });
  return Result;
}

Bounds BoundSearch::eliminate(const Polynomial &Varying, const Scope &Where) {
  Bounds Out;
  if (std::optional<Wide> Low = Atoms.range(Varying).Low; Low > -pow2(70))
    Out.emplace_back(Bound{*Low}).Why.IsForAnyValue = Low < -pow2(24);
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (Depth > DeepestSearch)
    StepsLeft = 0;
  if (StepsLeft-- <= 0 || Budget-- <= 0)
    return Out;
  size_t FromRange = Out.size();

  AtomId Top = Varying.top();
  Support Why;
  Why.Atoms.insert(Top);
  Goal G{Varying, Top, Varying.coefficientOf(Top), 0, Where};
  G.Sign = signOf(G.Coefficient, Where, Why);
  bool IsGuarded = G.Sign && useGuards(G, Out), IsDefined = false;
  for (size_t I = 0; G.Sign && I < Atoms[Top].Known.size(); ++I) {
    Fact F = Atoms[Top].Known[I];
    size_t Before = Out.size();
    if (isDetour(F, G))
      continue;
    Consequence Own{F.Slack, {F.Premise}, {}, {F.Needs}};
    // As for a value that has wrapped.
    Own.Why.IsForAnyValue =
        F.Slack.constantTerm() >= pow2(30) && F.Slack.terms().size() == 2;
    if (!F.IsLastResort || !IsGuarded)
      useFact(G, std::move(Own), Out);
    IsDefined |= Out.size() > Before && !F.Needs.size();
  }
  if (!IsDefined) {
    if (std::optional<Bound> Split = splitCases(G))
      Out.push_back(*Split);
    // The end of a type's range helps only where nothing else does.
    std::optional<Wide> End =
        G.Sign > 0 ? Atoms[Top].Range.Low : Atoms[Top].Range.High;
    bool IsFar = End && (*End >= pow2(30) || *End <= -pow2(30));
    if (G.Sign && End && (Out.size() == FromRange || !IsFar)) {
      Consequence AtEnd{(Polynomial::of(Top) - *End) * G.Sign};
      AtEnd.Why.IsForAnyValue = IsFar;
      useFact(G, AtEnd, Out);
    }
  }
  for (Bound &B : drop_begin(Out, FromRange))
    B.Why |= Why;
  prune(Out);
  return Out;
}

/// A remainder by a size is there to keep an index below that. Its exact value
/// helps only beside its quotient, and its dividend only where that cancels.
/// Else they crowd out better bounds.
bool BoundSearch::isDetour(const Fact &F, const Goal &G) const {
  const Atom &A = Atoms[G.Atom];
  if (A.Operation != Op::Mod || A.Operands[1].asConstant())
    return false;
  if (const Polynomial &Dividend = A.Operands[0];
      F.Slack == Dividend - Polynomial::of(G.Atom))
    return Dividend.isUniform() ||
           !(G.Whole.coefficientOf(Dividend.top()) ==
             -G.Coefficient * Dividend.coefficientOf(Dividend.top()));
  auto HasQuotient = [&](const Polynomial &P) {
    return any_of(P.terms(), [&](const Polynomial::Term &T) {
      return any_of(T.Factors, [&](AtomId Id) {
        return Atoms[Id].Operation == Op::Div &&
               Atoms[Id].Operands == A.Operands;
      });
    });
  };
  return HasQuotient(F.Slack) && !HasQuotient(G.Whole);
}

const std::vector<Consequence> &BoundSearch::consequencesIn(const Scope &Own) {
  auto [It, IsNew] = Consequences.try_emplace(&Own);
  if (IsNew)
    It->second = consequencesOf(Own, Atoms, Launches);
  return It->second;
}

bool BoundSearch::useGuards(const Goal &G, Bounds &Out) {
  size_t Before = Out.size();
  unsigned Climbed = 0;
  for (const Scope *S = &G.Where; S && Climbed++ < MostScopes; S = S->Parent)
    for (const Consequence &C : consequencesIn(*S))
      if (C.Slack.top() == G.Atom)
        useFact(G, C, Out);
  return Out.size() > Before;
}

/// From Divisor * Varying + Uniform >= 0, what holds for Varying alone.
Polynomial BoundSearch::roundDown(const Polynomial &Varying,
                                  const Polynomial &Uniform,
                                  const Polynomial &Divisor, Support &Why) {
  Polynomial Slack = Varying + Atoms.divide(Uniform, Divisor);
  note({Divisor, -Slack - 1}, Why);
  return Slack;
}

void BoundSearch::useFact(const Goal &G, Consequence Known, Bounds &Out) {
  Polynomial &Slack = Known.Slack;
  Support &Why = Known.Why;
  Polynomial Rate = Slack.coefficientOf(G.Atom);
  if (Rate.top() == G.Atom || Atoms.isNeverNegative(Rate * -G.Sign) ||
      signOf(Rate, G.Where, Why) != G.Sign || !AreMet(Why.Needs) ||
      !all_of(Known.Premises,
              [&](const Polynomial &P) { return establish(P, G.Where, Why); }))
    return;
  for (Lemma &L : Known.Lemmas)
    note(std::move(L), Why);

  Polynomial Varying = Slack.varyingPart();
  if (Wide Common = Varying.content(); Common > 1) {
    Slack = roundDown(Varying.quotient(Common), Slack - Varying, Common, Why);
    Rate = Rate.quotient(Common);
  }
  Polynomial Size = Rate * G.Sign;
  if (std::optional<Polynomial> Times = G.Coefficient.exactQuotient(Rate)) {
    Support Own = Why;
    if (establish(*Times, G.Where, Own))
      substitute(G, Slack, *Times, Own, Out);
  } else if (Size.asConstant()) {
    // Bound a multiple of the goal, so that the terms can still cancel.
    Polynomial Times = G.Coefficient * G.Sign;
    for (Bound &B : search(G.Whole * Size - Slack * Times, G.Where)) {
      B.Why |= Why;
      note({Times, Slack}, B.Why);
      B.Value = G.Whole - roundDown(G.Whole, -B.Value, Size, B.Why);
      Out.push_back(std::move(B));
    }
  }
  if (Size == 1 || !Size.isUniform() || !establish(Size - 1, G.Where, Why))
    return;
  // Bound the atom by itself, which rounds to a whole number.
  Polynomial Self = Polynomial::of(G.Atom);
  if (std::optional<Bound> Rest = best(search(Rate * Self - Slack, G.Where))) {
    Why |= Rest->Why;
    Polynomial Rounded = roundDown(Self * G.Sign, -Rest->Value, Size, Why);
    substitute(G, Rounded, G.Coefficient * G.Sign, Why, Out);
  }
}

/// The goal is at least the goal less Multiplier * Slack, which lacks the atom.
void BoundSearch::substitute(const Goal &G, const Polynomial &Slack,
                             const Polynomial &Multiplier, Support Why,
                             Bounds &Out) {
  if (!Multiplier.asConstant())
    note({Multiplier, Slack}, Why);
  for (Bound &B : search(G.Whole - Multiplier * Slack, G.Where)) {
    B.Why |= Why;
    Out.push_back(std::move(B));
  }
}

/// Leaves the cases around \p Where that say nothing of the atoms below \p Top.
/// Each link of a chain is then searched once, and not for each that follows.
const Scope *BoundSearch::withoutSpentCases(const Scope *Where, AtomId Top) {
  while (IsCase.contains(Where) &&
         none_of(consequencesIn(*Where),
                 [&](const Consequence &C) { return C.Slack.top() < Top; }))
    Where = Where->Parent;
  return Where;
}

std::optional<Bound> BoundSearch::splitCases(const Goal &G) {
  const Atom &A = Atoms[G.Atom];
  if (A.Cases.empty() || A.Cases.size() > MostCases)
    return std::nullopt;
  Bound Result;
  SmallVector<Polynomial, 2> Values;
  const Scope *Outer = withoutSpentCases(&G.Where, G.Atom);
  bool IsByLaunch = A.Operation == Op::Select && A.Operands[0].isUniform();
  for (auto [Index, C] : enumerate(A.Cases)) {
    const Scope &Inner =
        CaseScopes.try_emplace({Outer, G.Atom, Index}, Scope{Outer, C.When})
            .first->second;
    IsCase.insert(&Inner);
    Polynomial Gap = Polynomial::of(G.Atom) - C.Value;
    std::optional<Bound> B = best(search(G.Whole - G.Coefficient * Gap, Inner));
    if (!B)
      return std::nullopt;
    if (!G.Coefficient.asConstant())
      note({G.Coefficient, Gap, /*IsEquation=*/true}, Result.Why);
    // What the launch does not choose may be anything, as a divisor of 0.
    if (IsByLaunch)
      for (uint64_t Id : std::exchange(B->Why.Conditions, {}))
        addCondition(Atoms.select(A.Operands[0], Index ? 0 : Conditions[Id],
                                  Index ? Conditions[Id] : 0),
                     B->Why);
    Result.Why |= B->Why;
    Values.push_back(B->Value);
  }
  Result.Value = Values[0];
  if (IsByLaunch)
    Result.Value = Atoms.select(A.Operands[0], Values[0], Values[1]);
  else
    for (const Polynomial &Value : Values)
      Result.Value = Atoms.min(Result.Value, Value);
  return Result;
}

void BoundSearch::addCondition(const Polynomial &Slack, Support &Why) {
  auto [It, IsNew] = ConditionIds.try_emplace(Slack, Conditions.size());
  if (IsNew)
    Conditions.push_back(Slack);
  Why.Conditions.insert(It->second);
}

/// Makes Slack >= 0 follow from \p Why, unless few launches would allow it.
bool BoundSearch::establish(const Polynomial &Slack, const Scope &Where,
                            Support &Why) {
  if (Atoms.isNeverNegative(Slack))
    return true;
  std::optional<Bound> Low = best(search(Slack, Where));
  if (!Low || Launches.holds(Low->Value).count() * 2 < Samples::Count)
    return false;
  Why |= Low->Why;
  if (!Atoms.isNeverNegative(Low->Value))
    addCondition(Low->Value, Why);
  return true;
}

int BoundSearch::signOf(const Polynomial &P, const Scope &Where, Support &Why) {
  if (Atoms.isNeverNegative(-P))
    return -1;
  // What is 0 in small launches, as blockDim.x / 32 is, seems to have both
  // signs.
  int Likely =
      P.isUniform() && Launches.holds(-P).count() > Launches.holds(P).count()
          ? -1
          : 1;
  return establish(P * Likely, Where, Why)    ? Likely
         : establish(P * -Likely, Where, Why) ? -Likely
                                              : 0;
}

Samples::Mask BoundSearch::whereUsable(const Bound &B) {
  Samples::Mask All = ~Samples::Mask();
  for (uint64_t Id : B.Why.Conditions)
    All &= Launches.holds(Conditions[Id]);
  return All;
}

/// For each bound, the weight of the sample launches in which it is the first
/// best.
std::vector<unsigned> BoundSearch::timesBest(const Bounds &All) {
  std::vector<Samples::Values> Values;
  for (const Bound &B : All) {
    Samples::Values &Own = Values.emplace_back(Launches.evaluate(B.Value));
    Samples::Mask IsUsable = whereUsable(B);
    for (unsigned I = 0; I < Samples::Count; ++I)
      Own[I] = IsUsable[I] ? Own[I] : -pow2(124);
  }
  std::vector<unsigned> Wins(All.size());
  for (unsigned I = 0; I < Samples::Count && !All.empty(); ++I)
    Wins[max_element(Values, [&](const auto &A,
                                 const auto &B) { return A[I] < B[I]; }) -
         Values.begin()] += Samples::weightOf(I);
  // Rounding to whole tiles gains a little where a size is a multiple of them,
  // as in the samples, and fails elsewhere. So the plainest of the good counts.
  auto Plainness = [&](size_t Index) {
    ArrayRef<Polynomial::Term> Terms = All[Index].Value.terms();
    return std::pair(-count_if(Terms,
                               [&](const Polynomial::Term &T) {
                                 return Atoms.depthOf({T.Factors, 1}) > 0;
                               }),
                     Values[Index][Samples::WideGrid]);
  };
  Wide Best = -pow2(124);
  for (const Samples::Values &Own : Values)
    Best = std::max(Best, Own[Samples::WideGrid]);
  std::optional<size_t> Plainest;
  for (size_t I = 0; I < All.size(); ++I)
    if (Values[I][Samples::WideGrid] >= std::min(Best, Best + Best / 4) &&
        (!Plainest || Plainness(*Plainest) < Plainness(I)))
      Plainest = I;
  if (Plainest)
    Wins[*Plainest] += Samples::weightOf(Samples::WideGrid);
  return Wins;
}

/// One bound that is as good as any of them.
std::optional<Bound> BoundSearch::best(Bounds All) {
  // What is built on such a one would be too large, and so no bound at all.
  auto IsNearlyTooDeep = [&](const Bound &B) {
    return Atoms.depthOf(B.Value) + MostBounds > DeepestUniform;
  };
  if (!all_of(All, IsNearlyTooDeep))
    erase_if(All, IsNearlyTooDeep);
  // The result needs the conditions of all that it is made of.
  size_t Widest = 0;
  for (const Bound &B : All)
    if (!B.Why.IsForAnyValue && B.Value.top())
      Widest = std::max(Widest, whereUsable(B).count());
  erase_if(All,
           [&](const Bound &B) { return whereUsable(B).count() < Widest; });
  if (All.size() == 1)
    return All[0];
  std::optional<Bound> Result;
  for (auto [B, Wins] : zip(All, timesBest(All))) {
    if (!Wins)
      continue;
    if (!Result)
      Result = B;
    Result->Value = Atoms.max(Result->Value, B.Value);
    // It is no worse than its best part.
    bool IsForAnyValue = Result->Why.IsForAnyValue && B.Why.IsForAnyValue;
    Result->Why |= B.Why;
    Result->Why.IsCappedByType |= Result->Why.IsForAnyValue;
    Result->Why.IsForAnyValue = IsForAnyValue;
  }
  return Result;
}

void BoundSearch::prune(Bounds &All) {
  auto Beats = [&](const Bound &A, const Bound &B) {
    return B.Why.Conditions.includes(A.Why.Conditions) &&
           (A.Value == B.Value ? A.Why.Needs.size() <= B.Why.Needs.size()
                               : B.Why.Needs.includes(A.Why.Needs) &&
                                     Atoms.isNeverNegative(A.Value - B.Value));
  };
  Bounds Kept;
  for (Bound &B : All) {
    if (B.Value.isTooLarge() ||
        any_of(Kept, [&](const Bound &A) { return Beats(A, B); }))
      continue;
    erase_if(Kept, [&](const Bound &A) { return Beats(B, A); });
    Kept.push_back(std::move(B));
  }
  while (Kept.size() > MostBounds) {
    std::vector<unsigned> Wins = timesBest(Kept);
    auto Worst = std::min_element(Wins.rbegin(), Wins.rend());
    Kept.erase(Kept.begin() + (Wins.rend() - Worst - 1));
  }
  All = std::move(Kept);
}

} // namespace gpubounds
