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
      if (IsInvariant(Rate) && IsInvariant(Rest) &&
          !Atoms.isNeverNegative(Rate))
        Atoms[Counter].Known.push_back(
            {Rate * Rounds + Atoms.max(0, Rest - Rate), Guard.Needs, 0,
             /*IsLastResort=*/true});
    }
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
      });
    }
  }
  Result.Needs.insert(Defined);
  return Result;
}

} // namespace gpubounds
