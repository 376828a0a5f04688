#include "Analysis/Induction.h"
#include "Analysis/Geometry.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned DeepestOperand = 12;

/// Adds the steps that lead from \p Phi to \p V, if steps do.
static bool findSteps(Value *V, PHINode &Phi, const Loop &L,
                      SmallVectorImpl<Induction::Step> &Steps, unsigned Depth) {
  if (V == &Phi)
    return true;
  const DataLayout &DL = Phi.getDataLayout();
  auto BitsOf = [&](Value *Of) { return DL.getTypeSizeInBits(Of->getType()); };
  auto *I = dyn_cast<Instruction>(V);
  // Arithmetic that is at least as wide as the phi keeps the congruence.
  if (!I || !Depth || !L.contains(I) || !I->getType()->isIntOrPtrTy() ||
      BitsOf(I) < BitsOf(&Phi) || BitsOf(I) > 64)
    return false;
  auto From = [&](unsigned Operand) {
    return findSteps(I->getOperand(Operand), Phi, L, Steps, Depth - 1);
  };
  auto Adds = [&](unsigned Operand, int64_t Scale) {
    Value *Amount = I->getOperand(Operand);
    if (BitsOf(Amount) > 64 || !From(1 - Operand))
      return false;
    Steps.push_back({I, Amount, Scale});
    return true;
  };
  if (auto *GEP = dyn_cast<GetElementPtrInst>(I))
    return GEP->getNumIndices() == 1 &&
           Adds(1, DL.getTypeAllocSize(GEP->getSourceElementType()));
  if (I->getOpcode() == Instruction::Add)
    return Adds(1, 1) || Adds(0, 1);
  if (I->getOpcode() == Instruction::Sub)
    return Adds(1, -1);
  return isa<TruncInst, SExtInst, ZExtInst>(I) && From(0);
}

std::optional<Induction> inductionOf(PHINode &Phi, const Loop &L) {
  using namespace PatternMatch;
  BasicBlock *Entry = L.getLoopPredecessor(), *Latch = L.getLoopLatch();
  if (Phi.getParent() != L.getHeader() || !Entry || !Latch)
    return std::nullopt;
  Induction Found{Induction::Adds,
                  &Phi.getOperandUse(Phi.getBasicBlockIndex(Entry)),
                  Phi.getIncomingValueForBlock(Latch)};
  auto Self = m_Specific(&Phi);
  auto Two = m_SpecificInt(2);
  if (match(Found.Next, m_CombineOr(m_Shr(Self, m_One()), m_IDiv(Self, Two))))
    Found.Kind = Induction::Halves;
  else if (match(Found.Next,
                 m_CombineOr(m_Shl(Self, m_One()), m_c_Mul(Self, Two))))
    Found.Kind = Induction::Doubles;
  else if (!findSteps(Found.Next, Phi, L, Found.Steps, DeepestOperand))
    return std::nullopt;
  return Found;
}

const Induction::Step *Induction::onlyStep() const {
  if (Steps.size() != 1 || Steps[0].At != Next || !isa<BinaryOperator>(Next))
    return nullptr;
  const Step &Only = Steps[0];
  Value *Carried = Only.At->getOperand(Only.At->getOperand(0) == Only.Amount);
  return Carried == Start->getUser() ? &Only : nullptr;
}

static bool isInvariant(Value *V, const Loop &L,
                        function_ref<bool(Value *)> IsFixed, unsigned Depth) {
  return L.isLoopInvariant(V) || isFixedRegister(V) || IsFixed(V) ||
         (Depth && isa<BinaryOperator, CastInst, MinMaxIntrinsic>(V) &&
          all_of(cast<User>(V)->operand_values(), [&](Value *Operand) {
            return isInvariant(Operand, L, IsFixed, Depth - 1);
          }));
}

bool isInvariant(Value *V, const Loop &L, function_ref<bool(Value *)> IsFixed) {
  return isInvariant(V, L, IsFixed, DeepestOperand);
}

static std::optional<CountedLoop> countedBy(BranchInst &Exit, const Loop &L) {
  auto *Compare = dyn_cast<ICmpInst>(Exit.getCondition());
  bool StaysIfTrue = L.contains(Exit.getSuccessor(0));
  BasicBlock *Body = Exit.getSuccessor(!StaysIfTrue);
  bool IsTestedLast = Body == L.getHeader();
  if (!Compare || (!IsTestedLast && !Body->getSinglePredecessor()))
    return std::nullopt;
  CmpInst::Predicate Stays =
      StaysIfTrue ? Compare->getPredicate() : Compare->getInversePredicate();
  for (unsigned Side : {0, 1}) {
    Value *Compared = Compare->getOperand(Side);
    auto *Widening =
        isa<SExtInst, ZExtInst>(Compared) ? cast<CastInst>(Compared) : nullptr;
    Value *Narrow = Widening ? Widening->getOperand(0) : Compared;
    PHINode *Counter = IsTestedLast ? nullptr : dyn_cast<PHINode>(Narrow);
    for (PHINode &Phi : L.getHeader()->phis())
      if (IsTestedLast &&
          Phi.getIncomingValueForBlock(Exit.getParent()) == Narrow)
        Counter = &Phi;
    if (auto Counting = Counter ? inductionOf(*Counter, L) : std::nullopt;
        Counting && Counting->onlyStep())
      return CountedLoop{Counter,
                         *Counting,
                         Widening,
                         Side ? CmpInst::getSwappedPredicate(Stays) : Stays,
                         Compare->getOperand(1 - Side),
                         Exit.getParent(),
                         Body,
                         IsTestedLast};
  }
  return std::nullopt;
}

std::optional<CountedLoop> countedLoop(const Loop &L,
                                       const DominatorTree &Dominators) {
  if (!L.getHeader()->hasNPredecessors(2))
    return std::nullopt;
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting)
    if (auto *Exit = dyn_cast<BranchInst>(Block->getTerminator()))
      if (std::optional<CountedLoop> Found = countedBy(*Exit, L);
          Found &&
          Dominators.dominates(Found->Body,
                               Found->Counting.onlyStep()->At->getParent()))
        return Found;
  return std::nullopt;
}

/// An optimiser joins a loop's tests into one.
static void addParts(Value *Condition, bool IsTrue,
                     SmallVectorImpl<std::pair<Value *, bool>> &All,
                     unsigned Depth = 0) {
  using namespace PatternMatch;
  constexpr unsigned Deepest = 3;
  for (Value *Opposite; match(Condition, m_Not(m_Value(Opposite)));)
    Condition = Opposite, IsTrue = !IsTrue;
  Value *A, *B;
  if (Depth < Deepest &&
      (IsTrue ? match(Condition, m_LogicalAnd(m_Value(A), m_Value(B)))
              : match(Condition, m_LogicalOr(m_Value(A), m_Value(B)))))
    for (Value *Part : {A, B})
      addParts(Part, IsTrue, All, Depth + 1);
  else
    All.emplace_back(Condition, IsTrue);
}

SmallVector<std::pair<Value *, bool>, 2>
conditionsToStay(const Loop &L, const DominatorTree &Dominators) {
  SmallVector<std::pair<Value *, bool>, 2> All;
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting)
    if (auto *Exit = dyn_cast<BranchInst>(Block->getTerminator());
        Exit && L.getLoopLatch() &&
        Dominators.dominates(Block, L.getLoopLatch()) &&
        none_of(L, [&](const Loop *Inner) { return Inner->contains(Block); }))
      addParts(Exit->getCondition(), L.contains(Exit->getSuccessor(0)), All);
  return All;
}

SmallVector<std::pair<Value *, Value *>, 1>
equalitiesThatEnd(const Loop &L, const DominatorTree &Dominators) {
  SmallVector<std::pair<Value *, Value *>, 1> All;
  for (auto [Condition, IsTrue] : conditionsToStay(L, Dominators))
    if (auto *Compare = dyn_cast<ICmpInst>(Condition);
        Compare && Compare->isEquality() &&
        Compare->isTrueWhenEqual() != IsTrue &&
        Compare->getOperand(0)->getType()->getScalarSizeInBits() <= 64)
      All.emplace_back(Compare->getOperand(0), Compare->getOperand(1));
  return All;
}

std::optional<ClosingLoop> closingLoop(const Loop &L) {
  using namespace PatternMatch;
  BasicBlock *Header = L.getHeader(), *Entry, *Latch, *Body, *Exit;
  Value *Left, *Right;
  CmpPredicate Compared;
  if (!L.getIncomingAndBackEdge(Entry, Latch) ||
      !match(Header->getTerminator(),
             m_Br(m_ICmp(Compared, m_Value(Left), m_Value(Right)), Body, Exit)))
    return std::nullopt;
  CmpInst::Predicate Stays = Compared;
  if (L.contains(Exit))
    std::swap(Body, Exit), Stays = CmpInst::getInversePredicate(Stays);
  if (ICmpInst::isGT(Stays) || ICmpInst::isGE(Stays))
    std::swap(Left, Right), Stays = CmpInst::getSwappedPredicate(Stays);
  auto *Low = dyn_cast<PHINode>(Left), *High = dyn_cast<PHINode>(Right);
  if (!Low || !High || Low == High || Low->getParent() != Header ||
      High->getParent() != Header || ICmpInst::isEquality(Stays) ||
      L.contains(Exit) || Body == Header || !Body->getSinglePredecessor())
    return std::nullopt;
  return ClosingLoop{Low, High, Stays, Entry, Body, Latch};
}

} // namespace gpubounds
