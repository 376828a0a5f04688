#include "Analysis/CountedLoops.h"

#include "llvm/IR/Dominators.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gpubounds {

std::optional<Induction> inductionOf(PHINode &Phi, const Loop &L) {
  using namespace PatternMatch;
  BasicBlock *Entry, *Latch;
  if (Phi.getParent() != L.getHeader() || !Phi.getType()->isIntegerTy() ||
      !L.getIncomingAndBackEdge(Entry, Latch))
    return std::nullopt;
  auto *Next = dyn_cast<BinaryOperator>(Phi.getIncomingValueForBlock(Latch));
  Value *Step;
  if (!Next ||
      !match(Next, m_CombineOr(m_c_Add(m_Specific(&Phi), m_Value(Step)),
                               m_Sub(m_Specific(&Phi), m_Value(Step)))))
    return std::nullopt;
  return Induction{&Phi.getOperandUse(Phi.getBasicBlockIndex(Entry)), Next,
                   Step};
}

static std::optional<CountedLoop> countedBy(BranchInst &Exit, const Loop &L) {
  auto *Compare = dyn_cast<ICmpInst>(Exit.getCondition());
  bool StaysIfTrue = L.contains(Exit.getSuccessor(0));
  BasicBlock *Body = Exit.getSuccessor(!StaysIfTrue);
  if (!Compare || !Body->getSinglePredecessor())
    return std::nullopt;
  CmpInst::Predicate Stays =
      StaysIfTrue ? Compare->getPredicate() : Compare->getInversePredicate();
  for (unsigned Side : {0, 1}) {
    Value *Compared = Compare->getOperand(Side);
    auto *Widening =
        isa<SExtInst, ZExtInst>(Compared) ? cast<CastInst>(Compared) : nullptr;
    auto *Counter =
        dyn_cast<PHINode>(Widening ? Widening->getOperand(0) : Compared);
    if (auto Counting = Counter ? inductionOf(*Counter, L) : std::nullopt)
      return CountedLoop{Counter,
                         *Counting,
                         Widening,
                         Side ? CmpInst::getSwappedPredicate(Stays) : Stays,
                         Compare->getOperand(1 - Side),
                         Exit.getParent(),
                         Body};
  }
  return std::nullopt;
}

std::optional<CountedLoop> countedLoop(const Loop &L,
                                       const DominatorTree &Dominators) {
  SmallVector<BasicBlock *> Exiting;
  L.getExitingBlocks(Exiting);
  for (BasicBlock *Block : Exiting)
    if (auto *Exit = dyn_cast<BranchInst>(Block->getTerminator()))
      if (std::optional<CountedLoop> Found = countedBy(*Exit, L);
          Found && Dominators.dominates(Found->Body,
                                        Found->Counting.Increment->getParent()))
        return Found;
  return std::nullopt;
}

} // namespace gpubounds
