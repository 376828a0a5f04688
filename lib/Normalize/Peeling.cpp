#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"

#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/LoopPeel.h"
#include "llvm/Transforms/Utils/LoopRotationUtils.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral PeeledMark = "gpubounds.peeled";

bool isPeeled(const BasicBlock &Header) {
  return any_of(Header.phis(),
                [](const PHINode &Phi) { return Phi.hasMetadata(PeeledMark); });
}

bool isPeeled(const Instruction &Access) {
  return Access.hasMetadata(PeeledMark);
}

/// The structs among the parameters, and the locals that they are copied to.
static SmallPtrSet<const Value *, 8> parameterStructs(Function &Kernel) {
  SmallPtrSet<const Value *, 8> Structs;
  for (Argument &Param : Kernel.args())
    if (Param.hasByValAttr())
      Structs.insert(&Param);
  for (BasicBlock &Block : Kernel)
    for (Instruction &I : Block)
      if (auto *Copy = dyn_cast<MemTransferInst>(&I);
          Copy && Structs.contains(getUnderlyingObject(Copy->getSource())) &&
          isa<AllocaInst>(getUnderlyingObject(Copy->getDest())))
        Structs.insert(getUnderlyingObject(Copy->getDest()));
  return Structs;
}

static bool followsRounds(Value *Index, const Loop &L, unsigned Depth = 4) {
  auto *I = dyn_cast<Instruction>(Index);
  if (isa_and_nonnull<PHINode>(I))
    return I->getParent() == L.getHeader();
  return Depth && isa_and_nonnull<CastInst, BinaryOperator>(I) &&
         any_of(I->operand_values(), [&](Value *Operand) {
           return followsRounds(Operand, L, Depth - 1);
         });
}

/// 0 if \p L is to be left as it is.
static unsigned roundsToPeel(const Loop &L,
                             const SmallPtrSetImpl<const Value *> &Structs) {
  constexpr uint64_t MostAdded = 2500;
  uint64_t Size = 0, Rounds = 0;
  for (BasicBlock *Block : L.blocks())
    for (Instruction &I : *Block) {
      ++Size;
      if (auto *GEP = dyn_cast<GetElementPtrInst>(&I);
          GEP && GEP->getSourceElementType()->isArrayTy() &&
          GEP->getNumIndices() == 2 && followsRounds(GEP->getOperand(2), L) &&
          Structs.contains(getUnderlyingObject(GEP)))
        Rounds = std::max(Rounds,
                          GEP->getSourceElementType()->getArrayNumElements());
    }
  return Rounds <= MostDimensions && Rounds * Size <= MostAdded &&
                 !isPeeled(*L.getHeader())
             ? Rounds
             : 0;
}

bool peelLoopOverParameters(Function &Kernel, FunctionAnalysisManager &FAM) {
  SmallPtrSet<const Value *, 8> Structs = parameterStructs(Kernel);
  FAM.clear(Kernel, Kernel.getName());
  auto &Loops = FAM.getResult<LoopAnalysis>(Kernel);
  bool Changed = false;
  SmallVector<Loop *, 4> OuterFirst = Loops.getLoopsInPreorder();
  for (Loop *L : reverse(OuterFirst)) {
    unsigned Rounds = roundsToPeel(*L, Structs);
    if (!Rounds)
      continue;
    auto &Dominators = FAM.getResult<DominatorTreeAnalysis>(Kernel);
    auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Kernel);
    simplifyLoop(L, &Dominators, &Loops, nullptr, nullptr, nullptr, false);
    formLCSSARecursively(*L, Dominators, &Loops, nullptr);
    MDNode *Mark = MDNode::get(Kernel.getContext(), {});
    for (BasicBlock *Block : L->blocks())
      for (Instruction &I : *Block)
        if (I.mayReadOrWriteMemory())
          I.setMetadata(PeeledMark, Mark);
    // With its test at the end, a loop over a whole array ends in a peeled
    // round.
    constexpr unsigned LongestTest = 8;
    LoopRotation(L, &Loops, &FAM.getResult<TargetIRAnalysis>(Kernel),
                 &FAM.getResult<AssumptionAnalysis>(Kernel), &Dominators,
                 &Evolution, nullptr,
                 SimplifyQuery(Kernel.getDataLayout()).getWithoutUndef(),
                 /*RotationOnly=*/true, LongestTest, /*IsUtilMode=*/false);
    BasicBlock *Header = L->getHeader();
    ValueToValueMapTy Map;
    if (canPeel(L))
      peelLoop(L, Rounds, /*PeelLast=*/false, &Loops, &Evolution, Dominators,
               nullptr, /*PreserveLCSSA=*/false, Map);
    for (PHINode &Phi : Header->phis())
      Phi.setMetadata(PeeledMark, Mark);
    Changed = true;
    break;
  }
  FAM.clear(Kernel, Kernel.getName());
  return Changed;
}

} // namespace gpubounds
