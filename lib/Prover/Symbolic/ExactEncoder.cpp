#include "Prover/Symbolic/ExactEncoder.h"
#include "Analysis/Induction.h"
#include "Prover/Operators.h"
#include "Prover/Symbolic/Conditions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

constexpr unsigned DeepestValue = 100;

/// For one instruction. Signed results wrap, as they do on the GPU.
class ExactEncoder::Algebra : public Operators<Algebra, Number> {
public:
  Algebra(ExactEncoder &E, const BasicBlock *In) : E(E), L(E.L), In(In) {}

  Number constant(Wide Value) { return E.exact(L.constant(Value)); }
  Number input(Input Source) { return E.exact(L.input(Source)); }
  Number make(Op How, Number A) { return {L.make(How, A.Value), A.IsExact}; }
  Number make(Op How, Number A, Number B) {
    return {L.make(How, A.Value, B.Value), L.both(A.IsExact, B.IsExact)};
  }
  Number make(Op How, Number A, Number B, Number C) {
    return {L.make(How, A.Value, B.Value, C.Value),
            L.all({A.IsExact, B.IsExact, C.IsExact})};
  }
  Number bits(Value *V) { return E.number(V, In); }
  Number read(Value *V, bool IsSigned) { return E.read(V, IsSigned, In); }
  Number index(Value *V) { return read(V, true); }
  Number signedOperand(Value *V) { return bits(V); }
  static Number mustFit(Number X) { return X; }
  Number definedIf(Number X, Number Slack) {
    return {X.Value, L.both(X.IsExact, Slack.Value)};
  }
  Number dividedBy(Value *, Number B, function_ref<Number()> Make) {
    return definedIf(Make(), sub(B, constant(1)));
  }
  static bool isNotNegative(Value *, Number) { return false; }
  Number unknown(Wide, Wide) { return E.unknown(64); }

private:
  ExactEncoder &E;
  Logic &L;
  const BasicBlock *In;
};

unsigned ExactEncoder::bitsOf(const Value *V) const {
  return V->getType()->isIntegerTy() ? V->getType()->getIntegerBitWidth() : 64;
}

ExactEncoder::Number ExactEncoder::number(Value *V, const BasicBlock *UsedIn) {
  // After a loop, its counter no longer says which round it is.
  auto *I = dyn_cast<Instruction>(V);
  const Loop *DefinedIn = I ? Loops.getLoopFor(I->getParent()) : nullptr;
  if ((DefinedIn && !DefinedIn->contains(UsedIn)) || Depth > DeepestValue ||
      !V->getType()->isIntOrPtrTy() || bitsOf(V) > 64)
    return unknown(std::min(bitsOf(V), 64u));
  if (auto It = Numbers.find(V); It != Numbers.end())
    return It->second;
  SaveAndRestore Deeper(Depth, Depth + 1);
  Number N = translate(V, I ? I->getParent() : UsedIn);
  return Numbers.try_emplace(V, N).first->second;
}

ExactEncoder::Number ExactEncoder::read(Value *V, bool IsSigned,
                                        const BasicBlock *UsedIn) {
  Number N = number(V, UsedIn);
  return {L.wrap(N.Value, std::min(bitsOf(V), 64u), IsSigned), N.IsExact};
}

ExactEncoder::Number ExactEncoder::translate(Value *V, const BasicBlock *In) {
  if (auto *Constant = dyn_cast<ConstantInt>(V))
    return exact(L.constant(bitsOf(V) == 1 ? Constant->isOne()
                                           : Constant->getSExtValue()));
  if (isa<ConstantPointerNull>(V))
    return exact(L.constant(0));
  if (std::optional<Number> Given = input(V))
    return *Given;
  // A narrower address would wrap, and might come back inside.
  if (auto *GEP = dyn_cast<GEPOperator>(V))
    return In->getDataLayout().getIndexTypeSizeInBits(V->getType()) != 64
               ? unknown(64)
               : Algebra(*this, In).indexed(
                     *GEP, number(GEP->getPointerOperand(), In),
                     In->getDataLayout());
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(V))
    return number(Cast->getPointerOperand(), In);
  if (auto *I = dyn_cast<Instruction>(V);
      I && (bitsOf(V) > 1 || !isa<BinaryOperator>(V)))
    if (std::optional<Number> Result = Algebra(*this, In).lower(*I))
      return *Result;
  if (auto *Phi = dyn_cast<PHINode>(V))
    return Loops.isLoopHeader(In) ? carried(*Phi, *Loops.getLoopFor(In))
                                  : merge(*Phi);

  auto *Select = dyn_cast<SelectInst>(V);
  if (!Select && !isa<ICmpInst, BinaryOperator>(V))
    return unknown(bitsOf(V));
  Truth T = truth(Select ? Select->getCondition() : V, In);
  Number A = Select ? number(Select->getTrueValue(), In) : exact(L.constant(1));
  Number B =
      Select ? number(Select->getFalseValue(), In) : exact(L.constant(0));
  return {L.make(Op::Select, T.Must, A.Value, B.Value),
          L.all({L.either(T.Must, L.negate(T.May)), A.IsExact, B.IsExact})};
}

ExactEncoder::Number ExactEncoder::merge(PHINode &Phi) {
  Number Result{L.constant(0), L.truth(false)};
  for (auto [Index, Block] : enumerate(distinct(Phi.blocks()))) {
    ExprId Taken = edge(Block, Phi.getParent()).Must;
    Number N = number(Phi.getIncomingValueForBlock(Block), Phi.getParent());
    Result = {Index ? L.make(Op::Select, Taken, N.Value, Result.Value)
                    : N.Value,
              L.either(Result.IsExact, L.both(Taken, N.IsExact))};
  }
  return Result;
}

ExprId ExactEncoder::counter(const Loop &Around) {
  return L.input(
      {InputKind::Counter,
       Counters.try_emplace(&Around, Counters.size()).first->second});
}

ExactEncoder::Number ExactEncoder::carried(PHINode &Phi, const Loop &Around) {
  if (!Around.getLoopPredecessor() || !Around.getLoopLatch())
    return unknown(bitsOf(&Phi));
  Number First =
      number(Phi.getIncomingValueForBlock(Around.getLoopPredecessor()),
             Phi.getParent());
  std::optional<Induction> Variable = inductionOf(Phi, Around);
  auto IsInput = [&](Value *V) { return input(V).has_value(); };
  if (Variable && Variable->Kind == Induction::Adds &&
      all_of(Variable->Steps, [&](const Induction::Step &S) {
        return isInvariant(S.Amount, Around, IsInput);
      })) {
    Algebra N(*this, Around.getLoopLatch());
    for (auto [At, Amount, Scale] : Variable->Steps) {
      Number Step =
          At->getType()->isPointerTy() ? N.index(Amount) : N.bits(Amount);
      First = N.add(
          First, N.make(Op::Mul, N.times(Step, Scale), exact(counter(Around))));
    }
    return First;
  }
  // Anything else is known in the first round only.
  return {First.Value,
          L.both(First.IsExact, L.atMost(counter(Around), L.constant(0)))};
}

ExactEncoder::Truth ExactEncoder::truth(Value *Condition,
                                        const BasicBlock *UsedIn) {
  auto *I = dyn_cast<Instruction>(Condition);
  bool IsAtHand = I && Depth <= DeepestValue &&
                  (!Loops.getLoopFor(I->getParent()) ||
                   Loops.getLoopFor(I->getParent())->contains(UsedIn));
  if (auto It = Truths.find(Condition); IsAtHand && It != Truths.end())
    return It->second;
  SaveAndRestore Deeper(Depth, Depth + 1);
  auto Known = [&](ExprId Holds, ExprId IsExact) -> Truth {
    return {L.both(IsExact, Holds), L.either(L.negate(IsExact), Holds)};
  };
  Truth Result;
  if (auto *Compare = dyn_cast<ICmpInst>(Condition); Compare && IsAtHand) {
    bool IsSigned = !Compare->isUnsigned();
    Number A = read(Compare->getOperand(0), IsSigned, UsedIn);
    Number B = read(Compare->getOperand(1), IsSigned, UsedIn);
    Result = Known(compare(L, Compare->getPredicate(), A.Value, B.Value),
                   L.both(A.IsExact, B.IsExact));
  } else if (IsAtHand && match(I, m_Not(m_Value()))) {
    Result =
        negate(truth(I->getOperand(isa<Constant>(I->getOperand(0))), UsedIn));
  } else if (IsAtHand && I->isBitwiseLogicOp() &&
             I->getOpcode() != Instruction::Xor) {
    Truth A = truth(I->getOperand(0), UsedIn),
          B = truth(I->getOperand(1), UsedIn);
    Result = I->getOpcode() == Instruction::And
                 ? Truth{L.both(A.Must, B.Must), L.both(A.May, B.May)}
                 : Truth{L.either(A.Must, B.Must), L.either(A.May, B.May)};
  } else {
    Number N = isa<ICmpInst, BinaryOperator>(Condition)
                   ? unknown(1)
                   : number(Condition, UsedIn);
    Result =
        Known(L.plus(L.make(Op::Mod, N.Value, L.constant(2)), -1), N.IsExact);
  }
  if (IsAtHand)
    Truths.try_emplace(Condition, Result);
  return Result;
}

/// The branch by which alone \p Around is left, if each round comes to it.
const BranchInst *ExactEncoder::onlyExit(const Loop &Around) const {
  SmallVector<Loop::Edge> Exits;
  Around.getExitEdges(Exits);
  erase_if(Exits, [](Loop::Edge E) { return E.second->isEHPad(); });
  if (Exits.size() != 1 || !Around.getLoopLatch() ||
      Loops.getLoopFor(Exits[0].first) != &Around ||
      !Dominators.dominates(Exits[0].first, Around.getLoopLatch()) ||
      any_of(Around.blocks(), [&](BasicBlock *B) { return Stops.count(B); }))
    return nullptr;
  return dyn_cast<BranchInst>(Exits[0].first->getTerminator());
}

/// Whether \p Exprs is a + b * \p Counter, leaving wraps aside.
static bool isLinearIn(const ExprList &Exprs, uint32_t Counter) {
  constexpr unsigned Other = 2;
  std::vector<unsigned> Degrees;
  for (const Expr &E : Exprs) {
    unsigned Most = 0, Sum = 0;
    for (unsigned I = 0; I < numOperands(E.Operation); ++I) {
      Most = std::max(Most, Degrees[E.Operands[I]]);
      Sum += Degrees[E.Operands[I]];
    }
    if (E.Operation == Op::Input)
      Most = E.Source.Kind == InputKind::Counter && E.Source.Index == Counter;
    else if (E.Operation == Op::Mul)
      Most = std::min(Sum, Other);
    else if (E.Operation != Op::Add && E.Operation != Op::Wrap && Most)
      Most = Other;
    Degrees.push_back(Most);
  }
  return Degrees.back() < Other;
}

/// True only if no round before the counter's left the loop. A linear test that
/// passes in the first and the last of those rounds passes in all of them.
ExprId ExactEncoder::survives(const Loop &Around) {
  ExprId Rounds = counter(Around), IsFirst = L.equal(Rounds, L.constant(0));
  const BranchInst *Exit = onlyExit(Around);
  auto *Compare = Exit ? dyn_cast<ICmpInst>(Exit->getCondition()) : nullptr;
  // A test further on may depend on blocks that are not translated yet.
  if (!Compare ||
      (Exit->getParent() != Around.getHeader() && Around.getNumBlocks() > 2))
    return IsFirst;
  CmpInst::Predicate Stays = Around.contains(Exit->getSuccessor(0))
                                 ? Compare->getPredicate()
                                 : Compare->getInversePredicate();
  Number A =
      read(Compare->getOperand(0), !Compare->isUnsigned(), Exit->getParent());
  Number B =
      read(Compare->getOperand(1), !Compare->isUnsigned(), Exit->getParent());
  ExprId Slack = ICmpInst::isGT(Stays) || ICmpInst::isGE(Stays)
                     ? L.sub(A.Value, B.Value)
                     : L.sub(B.Value, A.Value);
  if (!CmpInst::isTrueWhenEqual(Stays))
    Slack = L.plus(Slack, -1);
  uint32_t Own = Counters.lookup(&Around);
  if (Stays == CmpInst::ICMP_EQ || !isLinearIn(L.extract(Slack), Own))
    return IsFirst;

  ExprId Passes = L.all({Slack, A.IsExact, B.IsExact}), Result = Rounds;
  for (ExprId Round : {L.constant(0), L.plus(Rounds, -1)}) {
    Rewriter Then(
        L, L.all(),
        [&](Input In) {
          return In.Kind == InputKind::Counter && In.Index == Own ? Round
                                                                  : L.input(In);
        },
        /*AssumeNoWrap=*/true);
    ExprId Passed = Then(Passes);
    Result = L.all({Result, Passed, Then.noWrap()});
  }
  return L.either(IsFirst, Result);
}

ExactEncoder::Truth ExactEncoder::edge(const BasicBlock *From,
                                       const BasicBlock *To) {
  const Instruction *End = From->getTerminator();
  if (To->isEHPad())
    return {L.truth(false), L.truth(false)};
  const Loop *Left = nullptr;
  for (const Loop *At = Loops.getLoopFor(From); At && !At->contains(To);
       At = At->getParentLoop())
    Left = At;
  Truth Taken{L.truth(true), L.truth(true)};
  if (Left) {
    // A loop with one way out is taken to end.
    if (!Left->getLoopPredecessor())
      return {L.truth(false), L.truth(true)};
    if (!onlyExit(*Left)) {
      Number Chance = unknown(1);
      Taken.Must = L.both(Chance.IsExact, Chance.Value);
    }
  } else if (auto *Branch = dyn_cast<BranchInst>(End)) {
    if (Branch->isConditional() && !all_equal(successors(From))) {
      Taken = truth(Branch->getCondition(), From);
      if (Branch->getSuccessor(0) != To)
        Taken = negate(Taken);
    }
  } else if (auto *Switch = dyn_cast<SwitchInst>(End)) {
    if (bitsOf(Switch->getCondition()) > 64)
      return {L.truth(false), L.truth(true)};
    Number N = read(Switch->getCondition(), true, From);
    ExprId Matches = goesTo(L, *Switch, To, N.Value);
    Taken = {L.both(N.IsExact, Matches),
             L.either(L.negate(N.IsExact), Matches)};
  }
  // Each loop in a row of them may be left straight into the next.
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (Left && Depth > DeepestValue)
    return {L.truth(false), L.truth(true)};
  Truth Before = Left ? edge(Left->getLoopPredecessor(), Left->getHeader())
                      : reaches(*End);
  return {L.both(Before.Must, Taken.Must), L.both(Before.May, Taken.May)};
}

ExactEncoder::Truth ExactEncoder::enter(const BasicBlock &Block) {
  const Loop *Around =
      Loops.isLoopHeader(&Block) ? Loops.getLoopFor(&Block) : nullptr;
  Truth Result{L.truth(Block.isEntryBlock()), L.truth(Block.isEntryBlock())};
  for (const BasicBlock *From : distinct(predecessors(&Block)))
    if (!Around || !Around->contains(From)) {
      Truth In = edge(From, &Block);
      Result = {L.either(Result.Must, In.Must), L.either(Result.May, In.May)};
    }
  return Result;
}

ExactEncoder::Truth ExactEncoder::reaches(const Instruction &I) const {
  auto It = Reached.find(I.getParent());
  if (It == Reached.end())
    return {L.truth(false), L.truth(true)};
  const Instruction *Stop = Stops.lookup(I.getParent());
  return {Stop && Stop->comesBefore(&I) ? L.truth(false) : It->second.Must,
          It->second.May};
}

ExactEncoder::Truth ExactEncoder::makes(const Access &A) {
  Truth There = reaches(*A.First);
  if (!A.Predicate)
    return There;
  Truth Holds = truth(A.Predicate, A.First->getParent());
  return {L.both(There.Must, Holds.Must), L.both(There.May, Holds.May)};
}

void ExactEncoder::run(Function &Clean) {
  ReversePostOrderTraversal<const Function *> Order(&Clean);
  if (containsIrreducibleCFG<const BasicBlock *>(Order, Loops))
    return;
  for (const BasicBlock *Block : Order)
    if (auto Stop =
            find_if_not(*Block, [&](const Instruction &I) { return falls(I); });
        Stop != Block->end())
      Stops[Block] = &*Stop;
  for (const BasicBlock *Block : Order) {
    Truth In = enter(*Block);
    if (Loops.isLoopHeader(Block)) {
      const Loop &Around = *Loops.getLoopFor(Block);
      In = {L.both(In.Must, survives(Around)), L.both(In.May, counter(Around))};
    }
    Reached[Block] = In;
  }
}

} // namespace gpubounds
