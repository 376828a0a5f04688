#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral SignedMark = "gpubounds.signed";
constexpr StringLiteral InBoundsMark = "gpubounds.inbounds";

void stripAssumptions(Function &F) {
  MDNode *Mark = MDNode::get(F.getContext(), {});
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (isa<AssumeInst>(I)) {
      I.eraseFromParent();
      continue;
    }
    if (isa<BinaryOperator>(I) && isa<OverflowingBinaryOperator>(I) &&
        I.hasNoSignedWrap())
      I.setMetadata(SignedMark, Mark);
    if (auto *GEP = dyn_cast<GetElementPtrInst>(&I); GEP && GEP->isInBounds())
      I.setMetadata(InBoundsMark, Mark);
    // Fast-math flags stay: they decide the results.
    if (!isa<FPMathOperator>(I))
      I.dropPoisonGeneratingFlags();
    I.dropPoisonGeneratingMetadata();
    I.setMetadata(LLVMContext::MD_noundef, nullptr);
    I.setMetadata(LLVMContext::MD_dereferenceable, nullptr);
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !isa<IntrinsicInst>(I)) {
      Call->dropPoisonGeneratingReturnAttributes();
      Call->removeRetAttr(Attribute::Dereferenceable);
    }
  }
}

static void bypass(SwitchInst &Switch,
                   const SmallPtrSetImpl<BasicBlock *> &Doomed) {
  BasicBlock *Block = Switch.getParent();
  for (auto Case = Switch.case_begin(); Case != Switch.case_end();) {
    if (!Doomed.contains(Case->getCaseSuccessor())) {
      ++Case;
      continue;
    }
    Case->getCaseSuccessor()->removePredecessor(Block);
    Case = Switch.removeCase(Case);
  }
  if (Doomed.contains(Switch.getDefaultDest())) {
    Switch.getDefaultDest()->removePredecessor(Block);
    Switch.setDefaultDest(Switch.case_begin()->getCaseSuccessor());
    Switch.removeCase(Switch.case_begin());
  }
}

void removeUnreachableGuards(Function &F) {
  SmallPtrSet<BasicBlock *, 8> Doomed;
  auto IsDoomed = [&](BasicBlock *Block) { return Doomed.contains(Block); };
  for (BasicBlock *Block : to_vector(post_order(&F))) {
    Instruction *End = Block->getTerminator();
    bool AllDoomed =
        isa<UnreachableInst>(End) ||
        (End->getNumSuccessors() && all_of(successors(Block), IsDoomed));
    if (AllDoomed) {
      // A failed assert or a trap really stops the thread.
      if (all_of(*Block, [](Instruction &I) { return I.willReturn(); }))
        Doomed.insert(Block);
    } else if (auto *Switch = dyn_cast<SwitchInst>(End)) {
      bypass(*Switch, Doomed);
    } else if (auto *Branch = dyn_cast<BranchInst>(End);
               Branch && any_of(successors(Block), IsDoomed)) {
      Branch->setCondition(ConstantInt::getBool(
          F.getContext(), IsDoomed(Branch->getSuccessor(1))));
    }
  }
}

bool isSignedOperation(const Instruction &I) {
  return I.hasMetadata(SignedMark);
}

void restoreFlags(Instruction &I) {
  if (isSignedOperation(I))
    I.setHasNoSignedWrap();
  if (I.hasMetadata(InBoundsMark))
    cast<GetElementPtrInst>(I).setIsInBounds();
}

} // namespace gpubounds
