// Conditions, and the values that they choose between.
#include "Prover/Contracts/PolynomialEncoder.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

constexpr unsigned DeepestCondition = 12;

const Scope &PolynomialEncoder::scopeAt(ProgramPoint Where) {
  if (Where.Narrowed)
    return *Where.Narrowed;
  // Walk up to a known scope first: dominator chains can be very long.
  SmallVector<ProgramPoint> Path;
  const Scope *Current = &Scopes.front();
  for (ProgramPoint At = Where;;) {
    if (const Scope *Known = ScopeAt.lookup(At.key())) {
      Current = Known;
      break;
    }
    Path.push_back(At);
    if (At.Next || At.Predicate)
      At = At.Block;
    else if (const BasicBlock *Only = At.Block->getUniquePredecessor())
      At = {Only, At.Block};
    else if (const Loop *L = Loops.getLoopFor(At.Block);
             L && L->getHeader() == At.Block && L->getLoopPredecessor())
      At = {L->getLoopPredecessor(), At.Block};
    else if (const DomTreeNode *Above = Dominators[At.Block]->getIDom())
      At = Above->getBlock();
    else
      break;
  }
  for (ProgramPoint At : reverse(Path)) {
    Facts Guards = At.Next ? edgeGuards(At.Block, At.Next) : Facts();
    if (At.Predicate)
      assume(At.Predicate, true, At.Block, Guards);
    if (!Guards.empty())
      Current = &Scopes.emplace_back(Scope{Current, std::move(Guards)});
    Current = ScopeAt.try_emplace(At.key(), Current).first->second;
  }
  return *Current;
}

bool PolynomialEncoder::isLimitedByData(const Access &A, const Side &On) {
  ProgramPoint Where(A);
  Polynomial Offset =
      offsetIn(On.Object, A.Pointer, Where).Value + On.Shift.Value;
  auto Limits = [&](const Fact &Guard) {
    bool HasData = false, HasIndex = false;
    for (const auto &[Factors, Coefficient] : Guard.Slack.terms()) {
      AtomId Id = Factors.empty() ? 0 : Factors[0];
      HasData |= Coefficient > 0 && Atoms[Id].IsLoaded;
      HasIndex |= Coefficient < 0 && !isUniform(Id) && !Atoms[Id].IsLoaded &&
                  !(Offset.coefficientOf(Id) == 0);
    }
    return HasData && HasIndex;
  };
  constexpr unsigned Nearest = 2;
  unsigned Climbed = 0;
  for (const Scope *S = &scopeAt(Where); S && Climbed++ < Nearest;
       S = S->Parent)
    if (any_of(S->Guards, Limits))
      return true;
  return false;
}

Facts PolynomialEncoder::edgeGuards(const BasicBlock *From,
                                    const BasicBlock *To) {
  Facts Guards;
  const Instruction *End = From->getTerminator();
  if (count(successors(From), To) != 1)
    return Guards;
  if (const auto *Branch = dyn_cast<BranchInst>(End)) {
    if (Branch->isConditional())
      assume(Branch->getCondition(), Branch->getSuccessor(0) == To, From,
             Guards);
  } else if (const auto *Switch = dyn_cast<SwitchInst>(End)) {
    bool IsDefault = Switch->getDefaultDest() == To;
    for (const auto &Case : Switch->cases())
      if (IsDefault ? Switch->getNumCases() <= 4
                    : Case.getCaseSuccessor() == To)
        assumeEquals(Switch->getCondition(), Case.getCaseValue()->getValue(),
                     !IsDefault, From, Guards, 0);
  }
  return Guards;
}

bool PolynomialEncoder::isMerge(const PHINode &Phi) const {
  return IsReducible && !Loops.isLoopHeader(Phi.getParent());
}

/// What holds on one edge into a merge, beyond what holds before the paths
/// part.
Facts PolynomialEncoder::guardsInto(const PHINode &Phi, unsigned Incoming) {
  constexpr size_t MostGuards = 16;
  // Those guards may test other merges, and so on.
  constexpr unsigned DeepestMerge = 32;
  SaveAndRestore Deeper(MergeNesting, MergeNesting + 1);
  if (MergeNesting > DeepestMerge)
    return {};
  const Scope *Shared =
      &scopeAt(Dominators[Phi.getParent()]->getIDom()->getBlock());
  Facts Guards;
  for (const Scope *S =
           &scopeAt({Phi.getIncomingBlock(Incoming), Phi.getParent()});
       S && S != Shared && Guards.size() < MostGuards; S = S->Parent)
    append_range(Guards, S->Guards);
  return Guards;
}

void PolynomialEncoder::assume(Value *Condition, bool IsTrue,
                               ProgramPoint Where, Facts &Out, unsigned Depth) {
  assumeEquals(Condition, APInt(1, 0), !IsTrue, Where, Out, Depth);
}

/// The i1 of which \p V is a copy, as clang makes for a bool variable.
static Value *booleanIn(Value *V) {
  Value *Inner = V;
  while (isa<ZExtInst, TruncInst>(Inner)) {
    Inner = cast<Instruction>(Inner)->getOperand(0);
    if (Inner->getType()->isIntegerTy(1))
      return Inner;
  }
  return nullptr;
}

/// For a merge of like comparisons, what merges their operand \p Number. An
/// optimiser makes one where it copies a test onto each path.
static Value *mergedOperand(PHINode &Phi, unsigned Number) {
  auto *First = dyn_cast<ICmpInst>(Phi.getIncomingValue(0));
  auto IsMergedBy = [&](function_ref<Value *(BasicBlock *)> Own) {
    return all_of(Phi.blocks(), [&](BasicBlock *From) {
      auto *Compare = dyn_cast<ICmpInst>(Phi.getIncomingValueForBlock(From));
      bool IsTurned =
          Compare && Compare->getPredicate() != First->getPredicate();
      return Compare &&
             (!IsTurned ||
              Compare->getSwappedPredicate() == First->getPredicate()) &&
             Compare->getOperand(Number ^ IsTurned) == Own(From);
    });
  };
  if (!First)
    return nullptr;
  if (Value *Same = First->getOperand(Number);
      IsMergedBy([&](BasicBlock *) { return Same; }))
    return Same;
  for (PHINode &Other : Phi.getParent()->phis())
    if (IsMergedBy([&](BasicBlock *From) {
          return Other.getIncomingValueForBlock(From);
        }))
      return &Other;
  return nullptr;
}

void PolynomialEncoder::assumeEquals(Value *V, const APInt &Constant,
                                     bool IsEqual, ProgramPoint Where,
                                     Facts &Out, unsigned Depth) {
  if (++Depth > DeepestCondition || Constant.getBitWidth() > 64 ||
      isa<llvm::Constant>(V))
    return;
  bool IsTrue = IsEqual != Constant.isZero();
  Value *A, *B;
  if (match(V, m_Intrinsic<Intrinsic::expect>(m_Value(A))))
    return assumeEquals(A, Constant, IsEqual, Where, Out, Depth);
  if (Value *Boolean = booleanIn(V); Boolean && Constant.ule(1))
    return assume(Boolean, IsTrue, Where, Out, Depth);

  if (match(V, m_PtrToInt(m_Value(A))) && bitsOf(A) == bitsOf(V) &&
      Constant.isZero() && isa<PHINode, SelectInst>(A))
    return assumeEquals(A, Constant, IsEqual, Where, Out, Depth);

  // If only one path into a merge can give this value, that path was taken.
  auto MayGive = [&](Value *Incoming) {
    if (isa<ConstantPointerNull>(Incoming))
      return !IsTrue;
    auto *Fixed = dyn_cast<ConstantInt>(Incoming);
    return !Fixed || (Fixed->getValue() == Constant) == IsEqual;
  };
  if (auto *Choice = dyn_cast<SelectInst>(V);
      Choice && V->getType()->isPointerTy())
    if (bool Then = MayGive(Choice->getTrueValue());
        Then != MayGive(Choice->getFalseValue())) {
      assume(Choice->getCondition(), Then, Where, Out, Depth);
      return assumeEquals(Choice->getOperand(Then ? 1 : 2), Constant, IsEqual,
                          Where, Out, Depth);
    }
  if (auto *Phi = dyn_cast<PHINode>(V); Phi && isMerge(*Phi)) {
    SmallVector<unsigned> Possible;
    for (auto [Index, Incoming] : enumerate(Phi->incoming_values()))
      if (MayGive(Incoming))
        Possible.push_back(Index);
    if (Possible.size() == 1) {
      append_range(Out, guardsInto(*Phi, Possible[0]));
      assumeEquals(Phi->getIncomingValue(Possible[0]), Constant, IsEqual,
                   {Phi->getIncomingBlock(Possible[0]), Phi->getParent()}, Out,
                   Depth);
    }
    A = mergedOperand(*Phi, 0), B = mergedOperand(*Phi, 1);
    if (Possible.size() > 1 && A && B) {
      auto *Each = cast<ICmpInst>(Phi->getIncomingValue(0));
      assumeComparison(IsTrue ? Each->getPredicate()
                              : Each->getInversePredicate(),
                       A, B, Where, Out);
    }
    if (Possible.size() == 1 || bitsOf(V) == 1)
      return;
  }

  if (auto *Compare = dyn_cast<ICmpInst>(V)) {
    A = Compare->getOperand(0), B = Compare->getOperand(1);
    if (auto *Fixed = dyn_cast<ConstantInt>(B); Fixed && Compare->isEquality())
      return assumeEquals(A, Fixed->getValue(),
                          IsTrue == Compare->isTrueWhenEqual(), Where, Out,
                          Depth);
    if (isa<ConstantPointerNull>(B) && Compare->isEquality())
      return assumeEquals(A, APInt(bitsOf(A), 0),
                          IsTrue == Compare->isTrueWhenEqual(), Where, Out,
                          Depth);
    return assumeComparison(IsTrue ? Compare->getPredicate()
                                   : Compare->getInversePredicate(),
                            A, B, Where, Out);
  }
  if (bitsOf(V) == 1 && match(V, m_Not(m_Value(A))))
    return assume(A, !IsTrue, Where, Out, Depth);
  bool IsZero = Constant.isZero() && IsEqual;
  bool IsNotZero = bitsOf(V) == 1 ? IsTrue : Constant.isZero() && !IsEqual;
  if ((IsNotZero &&
       (match(V, m_LogicalAnd(m_Value(A), m_Value(B))) ||
        (match(V, m_And(m_Value(A), m_Value(B))) && booleanIn(A)))) ||
      (IsZero && match(V, m_CombineOr(m_LogicalOr(m_Value(A), m_Value(B)),
                                      m_Or(m_Value(A), m_Value(B)))))) {
    for (Value *Part : {A, B})
      assumeEquals(Part, APInt(bitsOf(V), 0), IsZero, Where, Out, Depth);
    return;
  }
  if (isa<FCmpInst>(V))
    return;
  assumeComparison(IsEqual ? CmpInst::ICMP_EQ : CmpInst::ICMP_NE, V,
                   V->getType()->isPointerTy()
                       ? llvm::Constant::getNullValue(V->getType())
                       : ConstantInt::get(V->getContext(), Constant),
                   Where, Out);
}

void PolynomialEncoder::assumeComparison(CmpInst::Predicate Predicate,
                                         Value *Left, Value *Right,
                                         ProgramPoint Where, Facts &Out) {
  if (!Left->getType()->isIntOrPtrTy() || bitsOf(Left) > 64)
    return;
  if (ICmpInst::isGT(Predicate) || ICmpInst::isGE(Predicate)) {
    std::swap(Left, Right);
    Predicate = CmpInst::getSwappedPredicate(Predicate);
  }
  bool IsSigned = CmpInst::isSigned(Predicate);
  if (ICmpInst::isEquality(Predicate)) {
    // Either reading will do, so take the one that asks for less.
    Interval Signed = rangeOfType(bitsOf(Left), true);
    Interval Range = Atoms.range(term(Left).Value);
    IsSigned = !(Range.Low >= 0) || Range.isWithin(0, *Signed.High);
    IsSigned &= bitsOf(Left) > 1;
  }
  Term A = read(Left, IsSigned, Where), B = read(Right, IsSigned, Where);
  Term Gap = derived(B.Value - A.Value, A, B);
  auto Add = [&](const Polynomial &Slack, const ObligationSet &Needed) {
    if (!Slack.isTooLarge() && !Atoms.isNeverNegative(Slack))
      Out.push_back({Slack, Needed});
  };

  if (Predicate == CmpInst::ICMP_EQ) {
    Add(Gap.Value, Gap.Needs);
    Add(-Gap.Value, Gap.Needs);
  } else if (Predicate == CmpInst::ICMP_NE) {
    // Unequal means greater, where it is known not to be less.
    for (const Polynomial &Side : {Gap.Value, -Gap.Value}) {
      ObligationSet Needed = Gap.Needs;
      if (!Atoms.isNeverNegative(Side)) {
        if (Atoms.isNeverNegative(-Side))
          continue;
        Needed.insert(require(Side, Where, /*IsGuess=*/true));
      }
      Add(Side - 1, Needed);
    }
  } else {
    Wide Strict = ICmpInst::isLT(Predicate);
    Add(Gap.Value - Strict, Gap.Needs);
    // unsigned(x) < n tests both ends of a signed x, if n is small enough.
    if (!IsSigned && GivenUp.count({Left, Assumption::FitsUnsigned})) {
      Term X = read(Left, true, Where);
      X.Needs |= B.Needs;
      X.Needs.insert(
          require(pow2(bitsOf(Left) - 1) - 1 + Strict - B.Value, Where));
      Add(X.Value, X.Needs);
      Add(B.Value - Strict - X.Value, X.Needs);
    }
  }
}

Term PolynomialEncoder::choose(Instruction &I, std::vector<Case> Cases,
                               ObligationSet Needed) {
  // A choice by one comparison is a function of its operands, so that it is
  // uniform or the same in every round of a loop if they are.
  if (Cases.size() == 2 && Cases[0].When.size() == 1 &&
      Cases[1].When.size() == 1) {
    const Fact &Then = Cases[0].When[0], &Else = Cases[1].When[0];
    const Polynomial &A = Cases[0].Value, &B = Cases[1].Value;
    bool IsPlain = none_of(concat<const ObligationId>(Then.Needs, Else.Needs),
                           [&](ObligationId Id) { return Needs[Id].IsGuess; });
    bool IsMax = Then.Slack == A - B || Else.Slack == B - A;
    bool IsMin = Then.Slack == B - A || Else.Slack == A - B;
    if (IsPlain && Then.Slack + Else.Slack == -1 &&
        (IsMax || IsMin || Then.Slack.isUniform())) {
      Needed |= Then.Needs;
      Needed |= Else.Needs;
      return {IsMax   ? Atoms.max(A, B)
              : IsMin ? Atoms.min(A, B)
                      : Atoms.select(Then.Slack, A, B),
              Needed};
    }
  }
  Interval Range = Atoms.range(Cases[0].Value);
  for (const Case &C : Cases)
    Range = hull(Range, Atoms.range(C.Value));
  AtomId Chosen = Atoms.unknown(levelAt(&I), Range);
  Atoms[Chosen].Cases = std::move(Cases);
  return {Polynomial::of(Chosen), Needed};
}

/// What is zero in \p C, each with what that rests on.
static Facts zerosIn(const Case &C, const AtomTable &Atoms) {
  Facts Zeros;
  for (const Fact &F : C.When) {
    auto Opposite = find_if(
        C.When, [&](const Fact &Other) { return Other.Slack == -F.Slack; });
    if (Opposite != C.When.end())
      Zeros.emplace_back(F).Needs |= Opposite->Needs;
    else if (Atoms.isNeverNegative(-F.Slack))
      Zeros.push_back(F);
  }
  return Zeros;
}

/// Where a loop has ended at an equality, that gives its counter. The path that
/// skips the loop then often has the same value, for a count of zero.
std::optional<Term> PolynomialEncoder::commonValue(std::vector<Case> &Cases,
                                                   ObligationSet &Needed) {
  auto IsSure = [&](const Fact &F) {
    return none_of(F.Needs, [&](ObligationId Id) { return Needs[Id].IsGuess; });
  };
  if (Cases.size() != 2)
    return std::nullopt;
  for (unsigned Side : {0, 1})
    for (const Fact &Ended : zerosIn(Cases[Side], Atoms)) {
      AtomId Counter = Ended.Slack.top();
      std::optional<Polynomial> Times =
          Cases[Side].Value.coefficientOf(Counter).exactQuotient(
              Ended.Slack.coefficientOf(Counter));
      if (!isCounter(Counter) || !Times || *Times == 0 || !IsSure(Ended))
        continue;
      Polynomial Closed = Cases[Side].Value - *Times * Ended.Slack;
      for (const Fact &Skipped : zerosIn(Cases[!Side], Atoms))
        if (IsSure(Skipped) &&
            (Closed - Cases[!Side].Value).exactQuotient(Skipped.Slack)) {
          Needed |= Ended.Needs, Needed |= Skipped.Needs;
          return Term{Closed, Needed};
        }
    }
  return std::nullopt;
}

Term PolynomialEncoder::encodeMerge(PHINode &Phi) {
  std::vector<Case> Cases;
  ObligationSet Needed;
  for (auto [Index, Block] : enumerate(Phi.blocks())) {
    Term T = settled(Phi.getIncomingValue(Index), {Block, Phi.getParent()});
    Needed |= T.Needs;
    Cases.push_back({T.Value, guardsInto(Phi, Index)});
  }
  if (std::optional<Term> Common = commonValue(Cases, Needed))
    return *Common;
  return choose(Phi, std::move(Cases), Needed);
}

Term PolynomialEncoder::encodeSelect(Instruction &I, Value *Condition,
                                     Term IfTrue, Term IfFalse) {
  std::vector<Case> Cases{{IfTrue.Value}, {IfFalse.Value}};
  assume(Condition, true, I.getParent(), Cases[0].When);
  assume(Condition, false, I.getParent(), Cases[1].When);
  Term Chosen = choose(I, std::move(Cases), {});
  return derived(Chosen.Value, Chosen, derived(0, IfTrue, IfFalse));
}

} // namespace gpubounds
