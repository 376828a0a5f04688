#include "Instrument/Versioning/Ranges.h"
#include "Instrument/Checks/Offsets.h"
#include "Instrument/Versioning/Liveness.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned DeepestOperand = 48;

bool RangeBuilder::isHoistable(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return MayHoist(*Load);
  // Some special registers, such as the clock, change from one read to the
  // next.
  return isLookUp(I) ||
         (!I.mayReadOrWriteMemory() && isSafeToSpeculativelyExecute(&I));
}

Value *RangeBuilder::invariant(Value *V) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Within.contains(*I))
    return V;
  if (Value *Copy = Hoisted.lookup(I))
    return Copy;
  SaveAndRestore Deeper(Depth, Depth + 1);
  // A stepped pointer carries its buffer's bounds round the loop.
  if (auto *Phi = dyn_cast<PHINode>(I); Phi && Depth <= DeepestOperand)
    if (Value *Only = Phi->hasConstantValue())
      return invariant(Only);
  if (Depth > DeepestOperand || !Failed.insert({I, false}).second ||
      !isHoistable(*I) ||
      !all_of(I->operands(), [&](Value *Op) { return invariant(Op); }))
    return nullptr;
  Instruction *Copy = I->clone();
  for (Use &Operand : Copy->operands())
    Operand = invariant(Operand);
  Copy->dropPoisonGeneratingFlags();
  Copy->setMetadata(LLVMContext::MD_alias_scope, nullptr);
  Copy->setMetadata(LLVMContext::MD_noalias, nullptr);
  B.Insert(Copy);
  // The span may never have run it, with a shift that is too wide for one.
  bool MayBePoison = Copy->getType()->isIntegerTy() &&
                     !isa<LoadInst, CallInst>(Copy) &&
                     canCreatePoison(cast<Operator>(Copy));
  return Hoisted[I] = MayBePoison ? B.CreateFreeze(Copy) : Copy;
}

/// Whether each round only adds to the integer, as an unrolled loop does
/// several times.
static bool onlyAdds(const Induction &Variable) {
  return !Variable.Steps.empty() &&
         all_of(Variable.Steps, [&](const Induction::Step &S) {
           return S.At->getOpcode() == Instruction::Add &&
                  S.At->getType() == Variable.Next->getType();
         });
}

std::optional<ValueRange> RangeBuilder::stepOf(const Induction &Variable) {
  if (!Variable.onlyStep()) {
    Value *Sum = nullptr;
    for (const Induction::Step &S : Variable.Steps) {
      Value *Amount = invariant(S.Amount);
      if (!Amount)
        return std::nullopt;
      Sum = Sum ? B.CreateAdd(Sum, Amount) : Amount;
    }
    return point(Sum);
  }
  Value *Step = invariant(Variable.onlyStep()->Amount);
  if (!Step)
    return std::nullopt;
  if (Variable.onlyStep()->Scale > 0)
    return point(Step);
  // Only the most negative number has no opposite.
  ValueRange Negated = point(B.CreateNeg(Step));
  overflowsIf(Negated, B.CreateIsNeg(B.CreateAnd(Negated.Low, Step)));
  return Negated;
}

/// Where the loop makes no round, any range is right.
std::optional<RangeBuilder::Count> RangeBuilder::count(const CountedLoop &L) {
  Value *Start = invariant(*L.Counting.Start), *Bound = invariant(L.Bound);
  std::optional<ValueRange> Step = stepOf(L.Counting);
  if (!Start || !Bound || !Step)
    return std::nullopt;
  // An inner loop may be passed by where its first round would be wrong.
  if (L.IsTestedLast && Loops.getLoopFor(L.Body) != Within.Loop &&
      !(isa<Constant>(Start) && isa<Constant>(Bound)))
    return std::nullopt;
  auto *FixedStep = dyn_cast<ConstantInt>(Step->Low);
  bool MustHit = ICmpInst::isEquality(L.Predicate);
  if (MustHit &&
      (L.Predicate == ICmpInst::ICMP_EQ || !FixedStep || FixedStep->isZero()))
    return std::nullopt;
  bool Rises = MustHit
                   ? !FixedStep->isNegative()
                   : ICmpInst::isLT(L.Predicate) || ICmpInst::isLE(L.Predicate);
  auto Ahead = [&](Value *V, Value *Of) {
    return Rises ? B.CreateICmpSGT(V, Of) : B.CreateICmpSLT(V, Of);
  };
  auto Forward = [&](Value *V) { return Rises ? V : B.CreateNeg(V); };

  Type *Int = Start->getType();
  ValueRange R = convert(point(Bound), Instruction::Trunc, Int);
  Bound = R.Low;
  overflowsIf(R, Step->MayOverflow);
  overflowsIf(R, B.CreateNot(Ahead(Step->Low, ConstantInt::get(Int, 0))));
  if (MustHit) {
    overflowsIf(R, Ahead(Start, Bound));
    if (!FixedStep->getValue().abs().isOne())
      overflowsIf(
          R, B.CreateIsNotNull(B.CreateURem(Forward(B.CreateSub(Bound, Start)),
                                            Forward(FixedStep))));
  }
  if (L.IsTestedLast)
    overflowsIf(R, B.CreateNot(B.CreateICmp(L.Predicate, Start, Bound)));

  Value *Last = CmpInst::isNonStrictPredicate(L.Predicate)
                    ? Bound
                    : B.CreateSub(Bound, Forward(ConstantInt::get(Int, 1)));
  Value *Distance = Forward(B.CreateSub(Last, Start));
  Value *Stride = Forward(Step->Low);
  // With a step that is not fixed, the exact end would cost a division.
  if (FixedStep && !FixedStep->isZero())
    Last = B.CreateSub(Last, Forward(B.CreateURem(Distance, Stride)));
  Value *Beyond = exact(Instruction::Add, Last, Step->Low, R);
  // Unsigned numbers compare like signed ones while none is negative.
  if (CmpInst::isUnsigned(L.Predicate) || isa_and_nonnull<ZExtInst>(L.Widening))
    overflowsIf(R, B.CreateIsNeg(B.CreateOr({Start, Bound, Beyond})));
  if (SparedRounds && Loops.getLoopFor(L.Counter->getParent()) == Within.Loop) {
    Last = B.CreateSub(
        Last, B.CreateMul(Step->Low, ConstantInt::get(Int, SparedRounds)));
    Distance = Forward(B.CreateSub(Last, Start));
  }
  R.Low = Rises ? Start : Last, R.High = Rises ? Last : Start;
  return Count{R, Distance, Stride};
}

std::optional<ValueRange> RangeBuilder::rangeOfCounter(const CountedLoop &L) {
  if (!Known.contains(L.Counter)) {
    std::optional<Count> Counted = count(L);
    if (!Counted)
      return std::nullopt;
    Known.try_emplace(L.Counter, Counted->Values);
  }
  return Known.lookup(L.Counter);
}

/// For a variable that moves along with the counter.
std::optional<ValueRange> RangeBuilder::ofInduction(PHINode &Phi,
                                                    const CountedLoop &L) {
  std::optional<Induction> Variable =
      inductionOf(Phi, *Loops.getLoopFor(Phi.getParent()));
  if (!Variable || !(Variable->onlyStep() || onlyAdds(*Variable)) ||
      !Dominators.dominates(L.Body, Variable->Steps.back().At->getParent()))
    return std::nullopt;
  std::optional<ValueRange> Start = rangeOf(*Variable->Start),
                            Step = stepOf(*Variable);
  std::optional<Count> Counted = Start && Step ? count(L) : std::nullopt;
  if (!Counted)
    return std::nullopt;
  Type *Int = Counted->Stride->getType();
  Value *LastRound =
      B.CreateUDiv(Counted->Distance,
                   B.CreateBinaryIntrinsic(Intrinsic::umax, Counted->Stride,
                                           ConstantInt::get(Int, 1)));
  ValueRange Rounds{ConstantInt::get(Int, 0), LastRound,
                    Counted->Values.MayOverflow};
  overflowsIf(Rounds, B.CreateIsNeg(LastRound));
  bool IsNarrower =
      Phi.getType()->getIntegerBitWidth() < Int->getIntegerBitWidth();
  Rounds = convert(Rounds, IsNarrower ? Instruction::Trunc : Instruction::SExt,
                   Phi.getType());
  ValueRange R = add(*Start, scale(Rounds, Step->Low));
  // The last round steps once more.
  R.MayOverflow = add(R, *Step).MayOverflow;
  return R;
}

/// Guesses that the ends stay between their first values, and has the test show
/// that a round keeps them there.
bool RangeBuilder::boundEnds(const ClosingLoop &L) {
  auto Incoming = [](PHINode *End, BasicBlock *From) -> Use & {
    return End->getOperandUse(End->getBasicBlockIndex(From));
  };
  std::optional<ValueRange> Low = rangeOf(Incoming(L.Low, L.Entry)),
                            High = rangeOf(Incoming(L.High, L.Entry));
  if (!Low || !High)
    return false;
  Value *Least = Low->Low, *Most = High->High;
  Value *Gap =
      ConstantInt::get(Least->getType(), CmpInst::isStrictPredicate(L.Stays));
  // Without this, an unsigned test would say nothing of the signed values.
  Value *MayFail = B.CreateOr({Low->MayOverflow, High->MayOverflow,
                               B.CreateIsNeg(B.CreateOr(Least, High->Low))});
  auto Before = Known;
  Known[L.Low] = {Least, B.CreateSub(Most, Gap), MayFail};
  Known[L.High] = {B.CreateAdd(Least, Gap), Most, MayFail};
  // What led here is marked as failed until it is known.
  SaveAndRestore Anew(Failed, {});
  SaveAndRestore InRound(AllowsChoices, true);
  std::optional<ValueRange> NextLow = rangeOf(Incoming(L.Low, L.Latch)),
                            NextHigh = rangeOf(Incoming(L.High, L.Latch));
  if (!NextLow || !NextHigh) {
    Known = std::move(Before);
    return false;
  }
  MayFail = B.CreateOr({MayFail, NextLow->MayOverflow, NextHigh->MayOverflow,
                        B.CreateICmpSLT(NextLow->Low, Least),
                        B.CreateICmpSGT(NextHigh->High, Most)});
  if (CmpInst::isUnsigned(L.Stays))
    MayFail = B.CreateOr(MayFail, B.CreateIsNeg(NextHigh->Low));
  for (auto &[I, Values] : Known)
    if (!Before.contains(I))
      overflowsIf(Values, MayFail);
  return true;
}

std::optional<ValueRange> RangeBuilder::ofCarried(PHINode &Phi,
                                                  BasicBlock &UsedIn) {
  // Before the loop's test and after the loop, it goes one step further.
  const Loop &L = *Loops.getLoopFor(Phi.getParent());
  auto IsUsedIn = [&](BasicBlock *Body) {
    return L.contains(&UsedIn) && Dominators.dominates(Body, &UsedIn);
  };
  if (std::optional<CountedLoop> Counted = countedLoop(L, Dominators)) {
    if (!IsUsedIn(Counted->Body))
      return std::nullopt;
    if (&Phi == Counted->Counter)
      return rangeOfCounter(*Counted);
    return remembered(Phi, [&] { return ofInduction(Phi, *Counted); });
  }
  std::optional<ClosingLoop> Closing = closingLoop(L);
  if (!Closing || !IsUsedIn(Closing->Body) ||
      (&Phi != Closing->Low && &Phi != Closing->High))
    return std::nullopt;
  return remembered(Phi, [&] {
    return boundEnds(*Closing) ? std::optional(Known.lookup(&Phi))
                               : std::nullopt;
  });
}

/// For `Low + (High - Low) / 2`, where the ranges of the parts add up to more.
std::optional<ValueRange> RangeBuilder::ofMiddle(Instruction &I) {
  using namespace PatternMatch;
  const Loop *L = Loops.getLoopFor(I.getParent());
  std::optional<ClosingLoop> Closing = L ? closingLoop(*L) : std::nullopt;
  if (!Closing)
    return std::nullopt;
  auto Low = m_Specific(Closing->Low);
  Instruction *Width;
  auto IsWidth = m_Instruction(Width, m_Sub(m_Specific(Closing->High), Low));
  if (!match(&I, m_c_Add(Low, m_CombineOr(m_Shr(IsWidth, m_One()),
                                          m_IDiv(IsWidth, m_SpecificInt(2))))))
    return std::nullopt;
  return rangeOf(Width->getOperandUse(1));
}

std::optional<ValueRange> RangeBuilder::ofChoice(Instruction &I) {
  std::optional<ValueRange> All;
  for (Use &Choice : drop_begin(I.operands(), isa<SelectInst>(I))) {
    std::optional<ValueRange> One = rangeOf(Choice);
    if (!One)
      return std::nullopt;
    All = !All ? *One
               : ValueRange{B.CreateBinaryIntrinsic(Intrinsic::smin, All->Low,
                                                    One->Low),
                            B.CreateBinaryIntrinsic(Intrinsic::smax, All->High,
                                                    One->High),
                            B.CreateOr(All->MayOverflow, One->MayOverflow)};
  }
  return All;
}

std::optional<ValueRange>
RangeBuilder::remembered(Instruction &I,
                         function_ref<std::optional<ValueRange>()> Find) {
  if (auto *It = Known.find(&I); It != Known.end())
    return It->second;
  SaveAndRestore Deeper(Depth, Depth + 1);
  if (Depth > DeepestOperand || !Failed.insert({&I, true}).second)
    return std::nullopt;
  std::optional<ValueRange> Found = Find();
  if (Found)
    Known.try_emplace(&I, *Found);
  return Found;
}

std::optional<ValueRange> RangeBuilder::ofOperation(Instruction &I) {
  if (isa<PHINode, SelectInst>(I))
    return AllowsChoices ? ofChoice(I) : std::nullopt;
  if (std::optional<ValueRange> Middle = ofMiddle(I))
    return Middle;
  if (isa<SExtInst, ZExtInst, TruncInst>(I)) {
    std::optional<ValueRange> From = rangeOf(I.getOperandUse(0));
    if (!From)
      return std::nullopt;
    return convert(*From, cast<CastInst>(I).getOpcode(), I.getType());
  }
  if (!isa<BinaryOperator>(I))
    return std::nullopt;
  std::optional<ValueRange> Left = rangeOf(I.getOperandUse(0));
  std::optional<ValueRange> Right =
      Left ? rangeOf(I.getOperandUse(1)) : std::nullopt;
  if (!Left || !Right)
    return std::nullopt;
  auto *Fixed = dyn_cast<ConstantInt>(I.getOperand(1));
  unsigned Bits = I.getType()->getIntegerBitWidth();
  if (I.isShift() && (!Fixed || Fixed->uge(Bits - 1)))
    return std::nullopt;

  switch (auto Opcode = cast<BinaryOperator>(I).getOpcode()) {
  case Instruction::Add:
    return add(*Left, *Right);
  case Instruction::Sub:
    return subtract(*Left, *Right);
  case Instruction::Mul:
    if (Value *Factor = invariant(I.getOperand(1)))
      return scale(*Left, Factor);
    if (Value *Factor = invariant(I.getOperand(0)))
      return scale(*Right, Factor);
    return std::nullopt;
  case Instruction::Shl:
    return scale(*Left, B.CreateShl(ConstantInt::get(I.getType(), 1), Fixed));
  case Instruction::UDiv:
  case Instruction::SDiv:
    if (!Fixed || !Fixed->getValue().isStrictlyPositive())
      return std::nullopt;
    [[fallthrough]];
  case Instruction::LShr:
  case Instruction::AShr:
    overflowsIf(*Left, B.CreateIsNeg(Left->Low));
    return ValueRange{B.CreateBinOp(Opcode, Left->Low, Fixed),
                      B.CreateBinOp(Opcode, Left->High, Fixed),
                      Left->MayOverflow};
  default:
    return std::nullopt;
  }
}

/// Narrows \p R by the guards in the span that compare \p U with a bound.
void RangeBuilder::applyGuards(Use &U, ValueRange &R) {
  using namespace PatternMatch;
  auto *By = cast<Instruction>(U.getUser());
  if (!Within.Loop || isa<PHINode>(By))
    return;
  for (DomTreeNode *Node = Dominators[By->getParent()];
       Node && Within.Loop->contains(Node->getBlock());
       Node = Node->getIDom()) {
    BasicBlock *From = Node->getBlock()->getSinglePredecessor(), *IfTrue, *Else;
    Value *Left, *Right;
    CmpPredicate Compared;
    if (!From || !match(From->getTerminator(),
                        m_Br(m_ICmp(Compared, m_Value(Left), m_Value(Right)),
                             IfTrue, Else)))
      continue;
    CmpInst::Predicate Holds = IfTrue == Node->getBlock()
                                   ? CmpInst::Predicate(Compared)
                                   : CmpInst::getInversePredicate(Compared);
    if (Alike.of(Right) == Alike.of(U))
      std::swap(Left, Right), Holds = CmpInst::getSwappedPredicate(Holds);
    bool IsUpper = ICmpInst::isLT(Holds) || ICmpInst::isLE(Holds);
    if (Alike.of(Left) != Alike.of(U) || !(IsUpper || CmpInst::isSigned(Holds)))
      continue;
    Value *Bound = invariant(Right);
    if (!Bound)
      continue;
    // If it wraps, no value meets the guard.
    Value *Gap =
        ConstantInt::get(Bound->getType(), CmpInst::isStrictPredicate(Holds));
    if (IsUpper)
      R.High = B.CreateBinaryIntrinsic(Intrinsic::smin, R.High,
                                       B.CreateSub(Bound, Gap));
    else
      R.Low = B.CreateBinaryIntrinsic(Intrinsic::smax, R.Low,
                                      B.CreateAdd(Bound, Gap));
    if (CmpInst::isUnsigned(Holds)) {
      overflowsIf(R, B.CreateIsNeg(Bound));
      R.Low = B.CreateBinaryIntrinsic(Intrinsic::smax, R.Low,
                                      ConstantInt::get(Bound->getType(), 0));
    }
    Narrowed.insert(By);
  }
}

std::optional<ValueRange> RangeBuilder::rangeOf(Use &U) {
  if (Value *Same = invariant(U))
    return point(Same);
  auto *I = cast<Instruction>(U);
  if (!I->getType()->isIntegerTy() || I->getType()->getIntegerBitWidth() < 8)
    return std::nullopt;
  auto *Phi = dyn_cast<PHINode>(I);
  if (Phi && Loops.isLoopHeader(Phi->getParent()))
    return ofCarried(*Phi, *readerOf(U)->getParent());
  std::optional<ValueRange> Found =
      remembered(*I, [&] { return ofOperation(*I); });
  if (Found)
    applyGuards(U, *Found);
  if (Narrowed.contains(I))
    Narrowed.insert(U.getUser());
  return Found;
}

Value *RangeBuilder::lowBitsOf(Value *V, unsigned Steps) {
  if (Value *Same = invariant(V))
    return Same;
  auto *I = cast<Instruction>(V);
  if (!Steps--)
    return nullptr;
  if (isa<SExtInst, ZExtInst>(I)) {
    Value *Narrow = lowBitsOf(I->getOperand(0), Steps);
    return Narrow ? B.CreateZExt(Narrow, I->getType()) : nullptr;
  }
  Value *Left = nullptr, *Right = nullptr;
  if (auto *Phi = dyn_cast<PHINode>(I)) {
    const Loop *L = Loops.getLoopFor(I->getParent());
    auto Variable = L ? inductionOf(*Phi, *L) : std::nullopt;
    if (Variable && Variable->onlyStep())
      Left = *Variable->Start, Right = Variable->onlyStep()->Amount;
    else if (auto Step = Variable && onlyAdds(*Variable) ? stepOf(*Variable)
                                                         : std::nullopt)
      Left = *Variable->Start, Right = Step->Low;
  } else if (is_contained<unsigned>(
                 {Instruction::Add, Instruction::Sub, Instruction::Mul},
                 I->getOpcode())) {
    Left = I->getOperand(0), Right = I->getOperand(1);
  }
  Left = Left ? lowBitsOf(Left, Steps) : nullptr;
  Right = Left ? lowBitsOf(Right, Steps) : nullptr;
  if (!Right)
    return nullptr;
  return I->getOpcode() == Instruction::Mul ? B.CreateMul(Left, Right)
                                            : B.CreateOr(Left, Right);
}

void RangeBuilder::collectTested(Value *V,
                                 SetVector<Instruction *> &Tested) const {
  SmallVector<Value *> Work{V};
  while (!Work.empty()) {
    auto *I = dyn_cast<Instruction>(Work.pop_back_val());
    if (!I || !Known.contains(I) || !Tested.insert(I))
      continue;
    auto *Phi = dyn_cast<PHINode>(I);
    std::optional<Induction> Variable;
    if (Phi && Loops.isLoopHeader(I->getParent()))
      Variable = inductionOf(*Phi, *Loops.getLoopFor(I->getParent()));
    if (!Variable || !(Variable->onlyStep() || onlyAdds(*Variable))) {
      append_range(Work, I->operand_values());
      continue;
    }
    if (Variable->onlyStep())
      Tested.insert(Variable->onlyStep()->At);
    Work.push_back(*Variable->Start);
  }
}

} // namespace gpubounds
