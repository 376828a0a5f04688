#include "Instrument/Backend/Unrolling.h"

#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/AssumptionCache.h"
#include "llvm/Analysis/LoopInfo.h"
#include "llvm/Analysis/OptimizationRemarkEmitter.h"
#include "llvm/Analysis/ScalarEvolution.h"
#include "llvm/Analysis/TargetTransformInfo.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/InstCombine/InstCombine.h"
#include "llvm/Transforms/Scalar/EarlyCSE.h"
#include "llvm/Transforms/Scalar/LICM.h"
#include "llvm/Transforms/Scalar/LoopPassManager.h"
#include "llvm/Transforms/Scalar/SROA.h"
#include "llvm/Transforms/Scalar/SimplifyCFG.h"
#include "llvm/Transforms/Utils/LoopSimplify.h"
#include "llvm/Transforms/Utils/LoopUtils.h"
#include "llvm/Transforms/Utils/UnrollLoop.h"

#include <set>

using namespace llvm;

#define DEBUG_TYPE "gpubounds-checks"
ALWAYS_ENABLED_STATISTIC(NumUnrolled, "Loops unrolled as in the original");

namespace gpubounds {
namespace {

constexpr StringLiteral ColdLoop = "gpubounds.loop.cold";

/// The same in each copy of a function. Empty if it is not known.
using LoopPosition = std::vector<std::pair<unsigned, unsigned>>;

LoopPosition positionOf(const Loop &L) {
  LoopPosition Frames;
  if (MDNode *Id = L.getLoopID(); Id && Id->getNumOperands() > 1)
    for (auto *At = dyn_cast<DILocation>(Id->getOperand(1)); At;
         At = At->getInlinedAt())
      Frames.emplace_back(At->getLine(), At->getColumn());
  return Frames;
}

size_t sizeOf(const Loop &L) {
  size_t Size = 0;
  for (BasicBlock *Block : L.blocks())
    Size += Block->size();
  return Size;
}

/// False if there was none to unroll.
bool unroll(Function &Variant, const std::set<LoopPosition> &Kept, size_t Room,
            FunctionAnalysisManager &FAM) {
  auto &Loops = FAM.getResult<LoopAnalysis>(Variant);
  auto &Evolution = FAM.getResult<ScalarEvolutionAnalysis>(Variant);
  auto &Dominators = FAM.getResult<DominatorTreeAnalysis>(Variant);
  auto &Assumptions = FAM.getResult<AssumptionAnalysis>(Variant);
  bool IsChanged = false;
  SmallVector<Loop *, 4> OuterFirst = Loops.getLoopsInPreorder();
  for (Loop *L : reverse(OuterFirst)) {
    LoopPosition Where = positionOf(*L);
    if (Where.empty() || Kept.count(Where) || !L->isInnermost() ||
        findOptionMDForLoop(L, ColdLoop))
      continue;
    unsigned Rounds = Evolution.getSmallConstantMaxTripCount(L);
    if (!Rounds || Rounds * sizeOf(*L) > Room)
      continue;
    Room -= Rounds * sizeOf(*L);
    simplifyLoop(L, &Dominators, &Loops, &Evolution, &Assumptions, nullptr,
                 /*PreserveLCSSA=*/false);
    formLCSSARecursively(*L->getOutermostLoop(), Dominators, &Loops,
                         &Evolution);
    UnrollLoopOptions Whole{};
    Whole.Count = Rounds, Whole.Force = true;
    NumUnrolled +=
        UnrollLoop(L, Whole, &Loops, &Evolution, &Dominators, &Assumptions,
                   &FAM.getResult<TargetIRAnalysis>(Variant),
                   /*ORE=*/nullptr,
                   /*PreserveLCSSA=*/true) == LoopUnrollResult::FullyUnrolled;
    IsChanged = true;
  }
  return IsChanged;
}

void tidy(Function &Variant, FunctionAnalysisManager &FAM) {
  FunctionPassManager Passes;
  Passes.addPass(SimplifyCFGPass());
  Passes.addPass(InstCombinePass());
  Passes.addPass(SROAPass(SROAOptions::ModifyCFG));
  Passes.addPass(EarlyCSEPass(/*UseMemorySSA=*/true));
  Passes.addPass(InstCombinePass());
  Passes.addPass(createFunctionToLoopPassAdaptor(LICMPass(LICMOptions()),
                                                 /*UseMemorySSA=*/true));
  Passes.addPass(SimplifyCFGPass());
  Passes.run(Variant, FAM);
}

} // namespace

void markAsCold(Instruction &Latch) {
  LLVMContext &Context = Latch.getContext();
  auto Property = [&](StringRef Name) {
    return MDNode::get(Context, MDString::get(Context, Name));
  };
  Latch.setMetadata(
      LLVMContext::MD_loop,
      makePostTransformationMetadata(
          Context, Latch.getMetadata(LLVMContext::MD_loop),
          {"llvm.loop.unroll.", ColdLoop},
          {Property("llvm.loop.unroll.disable"), Property(ColdLoop)}));
}

void unrollLikeOriginal(Function &Variant, Function &Original,
                        FunctionAnalysisManager &FAM) {
  // Times the original's size. ptxas is slow on much more.
  constexpr size_t MostGrowth = 12;
  std::set<LoopPosition> Kept;
  for (Loop *L : FAM.getResult<LoopAnalysis>(Original).getLoopsInPreorder())
    Kept.insert(positionOf(*L));
  if (!unroll(Variant, Kept, MostGrowth * Original.getInstructionCount(), FAM))
    return;
  FAM.invalidate(Variant, PreservedAnalyses::none());
  tidy(Variant, FAM);
}

} // namespace gpubounds
