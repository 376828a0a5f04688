// Values that are carried around a loop. A fact about one rests on needs at the
// loop's entry and on its back edge. Those may rest on the fact in turn: that
// is induction, since the back edge belongs to the round before.
#include "Analysis/Induction.h"
#include "Prover/Contracts/PolynomialEncoder.h"

using namespace llvm;

namespace gpubounds {

/// What a round adds to \p Phi, if that is the same in every round.
std::optional<Term> PolynomialEncoder::stepOf(PHINode &Phi, const Loop &L) {
  std::optional<Induction> Variable = inductionOf(Phi, L);
  auto IsField = [&](Value *V) { return Kernel.Params.fieldOf(V).has_value(); };
  if (!Variable || Variable->Kind != Induction::Adds ||
      !all_of(Variable->Steps, [&](const Induction::Step &S) {
        return isInvariant(S.Amount, L, IsField);
      }))
    return std::nullopt;
  Term Sum;
  for (auto [At, Amount, Scale] : Variable->Steps) {
    Term Step = bitsOf(Amount) < bitsOf(At)
                    ? read(Amount, true, At->getParent())
                    : settled(Amount, At->getParent());
    // An unknown inside the loop is a new one in every round.
    if (levelOf(Step.Value.top()) >= Levels.lookup(L.getHeader()))
      return std::nullopt;
    Sum = derived(Sum.Value + Step.Value * Scale, Sum, Step);
  }
  return Sum;
}

/// The number of rounds that \p L has completed.
Polynomial PolynomialEncoder::counterOf(const Loop &L) {
  AtomId &Counter = Counters[&L];
  if (!Counter) {
    Counter = Atoms.unknown(Levels.lookup(L.getHeader()), {0, std::nullopt});
    AfterLoops.emplace_back([this, &L] { boundCounter(L); });
  }
  return Polynomial::of(Counter);
}

bool PolynomialEncoder::isCounter(AtomId Id) const {
  return is_contained(make_second_range(Counters), Id);
}

/// A loop that ends when two values are equal makes no round after the first in
/// which they are congruent. That holds however they wrap.
void PolynomialEncoder::boundByEquality(const Loop &L) {
  AtomId Counter = Counters.lookup(&L);
  ProgramPoint Entry{L.getLoopPredecessor(), L.getHeader()};
  for (auto [Left, Right] : equalitiesThatEnd(L, Dominators)) {
    Term A = settled(Left, blockOf(Left)), B = settled(Right, blockOf(Right));
    Polynomial Gap = A.Value - B.Value;
    std::optional<Wide> Rate = Gap.coefficientOf(Counter).asConstant();
    if (!Rate || !*Rate || Gap.isTooLarge())
      continue;
    Wide Size = *Rate < 0 ? -*Rate : *Rate;
    Polynomial Remaining = Gap * (*Rate < 0 ? 1 : -1),
               First = Remaining + Polynomial::of(Counter) * Size;
    if (levelOf(First.top()) >= levelOf(Counter))
      continue;
    ObligationSet Needed = derived(0, A, B).Needs;
    Needed.insert(require(First, Entry, /*IsGuess=*/true));
    Needed.insert(require(-Atoms.modulo(First, Size), Entry, /*IsGuess=*/true));
    Atoms[Counter].Known.push_back({Remaining, Needed});
  }
}

/// An unrolled loop is tested once for several steps, after other code has
/// taken those that are left over. So where \p Stays leaves room for a part of
/// a round, it leaves room for the whole.
void PolynomialEncoder::boundByWholeRounds(const Loop &L, const Fact &Stays) {
  AtomId Counter = Counters.lookup(&L);
  ProgramPoint Entry{L.getLoopPredecessor(), L.getHeader()};
  Polynomial Rounds = Polynomial::of(Counter),
             Size = -Stays.Slack.coefficientOf(Counter),
             Room = Stays.Slack + Size * Rounds + Size,
             Spelt = Atoms.withoutRemainders(Room);
  Polynomial Whole = (Spelt - Room).quotient(Size);
  // What the remainder was a remainder of is no multiple.
  if (Whole.terms().empty())
    return;
  Whole = Polynomial::of(Whole.top()) * Whole.coefficientOf(Whole.top());
  // Size * Rounds <= Room < Size * Whole, in any round but the first.
  ObligationSet Needed = Stays.Needs;
  for (const Polynomial &Slack : {Size, Size * Whole - Room - 1, Whole - 1})
    Needed.insert(require(Slack, Entry, /*IsGuess=*/true));
  Atoms[Counter].Known.push_back({Whole - 1 - Rounds, Needed});
}

/// Either this is the first round, or the guards of the last one held.
void PolynomialEncoder::boundCounter(const Loop &L) {
  AtomId Counter = Counters.lookup(&L);
  Polynomial Rounds = Polynomial::of(Counter);
  auto IsInvariant = [&](const Polynomial &P) {
    return levelOf(P.top()) < levelOf(Counter);
  };
  const Scope *Entry = &scopeAt(L.getHeader());
  for (const Scope *S = &scopeAt({L.getLoopLatch(), L.getHeader()});
       S && S != Entry; S = S->Parent)
    for (const Fact &Guard : S->Guards) {
      Polynomial Rate = Guard.Slack.coefficientOf(Counter);
      Polynomial Rest = Guard.Slack - Rate * Rounds;
      if (!IsInvariant(Rate) || !IsInvariant(Rest) ||
          Atoms.isNeverNegative(Rate))
        continue;
      boundByWholeRounds(L, Guard);
      Atoms[Counter].Known.push_back({Rate * Rounds + Atoms.max(0, Rest - Rate),
                                      Guard.Needs, 0,
                                      /*IsLastResort=*/true});
    }
  boundByEquality(L);
}

/// Guesses that \p Phi only grows, only shrinks, or is never negative.
void PolynomialEncoder::guessMonotone(PHINode &Phi, AtomId Self,
                                      const Loop &L) {
  ProgramPoint Entry{L.getLoopPredecessor(), L.getHeader()};
  ProgramPoint Back{L.getLoopLatch(), L.getHeader()};
  bool IsSigned = Atoms[Self].Range.Low < 0;
  Term First = read(Phi.getIncomingValueForBlock(Entry.Block), IsSigned, Entry);
  Term Next = read(Phi.getIncomingValueForBlock(Back.Block), IsSigned, Back);
  Polynomial Now = Polynomial::of(Self);
  auto Guess = [&](const Polynomial &Slack, const Polynomial &AtEntry,
                   const Polynomial &AtBack) {
    ObligationSet Needed = derived(0, First, Next).Needs;
    Needed.insert(require(AtEntry, Entry, /*IsGuess=*/true));
    Needed.insert(require(AtBack, Back, /*IsGuess=*/true));
    Atoms[Self].Known.push_back({Slack, Needed});
  };
  Guess(Now - First.Value, 0, Next.Value - First.Value);
  Guess(First.Value - Now, 0, First.Value - Next.Value);
  if (IsSigned && Phi.getType()->isIntegerTy())
    Guess(Now, First.Value, Next.Value);
}

/// A loop that is tested at its end has the same test before it. So this
/// guesses that each round starts with the test passed.
void PolynomialEncoder::guessTested(AtomId Self, const Loop &L) {
  BasicBlock *Header = L.getHeader(), *Before = L.getLoopPredecessor(),
             *Latch = L.getLoopLatch();
  for (auto [Condition, IsTrue] : conditionsToStay(L, Dominators)) {
    auto *Compare = dyn_cast<ICmpInst>(Condition);
    if (!Compare || Compare->isEquality() ||
        bitsOf(Compare->getOperand(0)) > 64)
      continue;
    CmpInst::Predicate Stays =
        IsTrue ? Compare->getPredicate() : Compare->getInversePredicate();
    // Each side in a round, before the first, and after one.
    SmallVector<std::array<Value *, 3>, 2> Sides;
    for (Value *Next : Compare->operand_values()) {
      auto Own = find_if(Header->phis(), [&](PHINode &Phi) {
        return Phi.getIncomingValueForBlock(Latch) == Next;
      });
      if (Own != Header->phis().end())
        Sides.push_back({&*Own, Own->getIncomingValueForBlock(Before), Next});
      else if (L.isLoopInvariant(Next))
        Sides.push_back({Next, Next, Next});
    }
    if (Sides.size() != 2 || none_of(Sides, [&](const auto &Side) {
          return term(Side[0]).Value.top() == Self;
        }))
      continue;
    if (ICmpInst::isGT(Stays) || ICmpInst::isGE(Stays))
      std::swap(Sides[0], Sides[1]);
    Fact Passed;
    for (auto [Time, Where] : enumerate(std::array<ProgramPoint, 3>{
             {Header, {Before, Header}, {Latch, Header}}})) {
      Term Less = read(Sides[0][Time], CmpInst::isSigned(Stays), Where),
           More = read(Sides[1][Time], CmpInst::isSigned(Stays), Where);
      Polynomial Slack =
          More.Value - Less.Value - CmpInst::isStrictPredicate(Stays);
      Passed.Needs |= derived(0, Less, More).Needs;
      if (Time)
        Passed.Needs.insert(require(Slack, Where, /*IsGuess=*/true));
      else
        Passed.Slack = Slack;
    }
    if (Passed.Slack.top() == Self)
      Atoms[Self].Known.push_back(Passed);
  }
}

void PolynomialEncoder::finishLoops() {
  while (!AfterLoops.empty())
    for (const std::function<void()> &Work : std::exchange(AfterLoops, {}))
      Work();
}

Term PolynomialEncoder::encodeCarried(PHINode &Phi) {
  const Loop *L = Loops.getLoopFor(Phi.getParent());
  const BasicBlock *Header = Phi.getParent();
  // No signed operation on the way to the phi overflows.
  ObligationId Defined = Needs.size();
  Needs.emplace_back();
  AfterLoops.emplace_back([this, &Phi, Defined, Header] {
    for (auto [Incoming, Block] : zip(Phi.incoming_values(), Phi.blocks())) {
      ObligationSet Needed = settled(Incoming, {Block, Header}).Needs;
      Needs[Defined].Parts |= Needed;
    }
  });

  Term Result;
  if (!IsReducible || !L->getLoopPredecessor() || !L->getLoopLatch()) {
    Result = unknown(&Phi);
  } else {
    Term First = settled(Phi.getIncomingValueForBlock(L->getLoopPredecessor()),
                         {L->getLoopPredecessor(), Header});
    if (std::optional<Term> Step = stepOf(Phi, *L)) {
      Result = derived(First.Value + Step->Value * counterOf(*L), First, *Step);
    } else {
      Result = unknown(&Phi);
      AfterLoops.emplace_back([this, &Phi, L, Self = Result.Value.top()] {
        guessMonotone(Phi, Self, *L);
        guessTested(Self, *L);
      });
    }
  }
  Result.Needs.insert(Defined);
  return Result;
}

} // namespace gpubounds
