#include "Instrument/Versioning/FastPaths.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Induction.h"
#include "Instrument/Checks/Offsets.h"
#include "Instrument/Versioning/ExactCopy.h"
#include "Instrument/Versioning/Parting.h"
#include "Instrument/Weights.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/KnownBits.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// A run's indices are all worked out at its start, which takes registers.
constexpr size_t LongestRun = 32;
/// Trying a loop goes through all the loops in it.
constexpr unsigned DeepestLoop = 16;

/// Else a whole warp must take the same copy.
bool suitsOneThread(const Instruction *I) {
  return meetingAt(*I) == Meeting::None;
}

bool mayBeCopied(const Instruction *I) {
  Meeting Meets = meetingAt(*I);
  return !isa<AllocaInst>(I) && !I->isVolatile() && Meets != Meeting::Unknown &&
         (Meets != Meeting::None || I->willReturn()) &&
         !(isa<CallBase>(I) && cast<CallBase>(I)->cannotDuplicate());
}

bool mayBeInRun(const Instruction *I) {
  return mayBeCopied(I) && suitsOneThread(I);
}

bool mayRunTwice(const Instruction *I) {
  return suitsOneThread(I)
             ? !I->mayHaveSideEffects() || isa<NoAliasScopeDeclInst>(I)
             : meetingAt(*I) == Meeting::Exchange;
}

/// NVIDIA's math routines are not inlined yet, and say nothing of themselves.
void describeMathCalls(Function &Variant) {
  for (Instruction &I : instructions(Variant))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->getCalledFunction() &&
        isLibraryRoutine(*Call->getCalledFunction())) {
      bool TakesPointer = any_of(Call->args(), [](const Use &Argument) {
        return Argument->getType()->isPointerTy();
      });
      Call->setMemoryEffects(TakesPointer ? MemoryEffects::argMemOnly()
                                          : MemoryEffects::none());
      Call->addFnAttr(Attribute::WillReturn);
    }
}

/// Whether \p Matters holds for anything in \p L that takes what \p G loads.
bool feeds(const Check &G, const Loop &L,
           function_ref<bool(const Instruction &)> Matters) {
  SmallVector<Instruction *> Work =
      CodeSpan{nullptr, G.First, G.Last}.instructions();
  SmallPtrSet<Instruction *, 16> Seen(from_range, Work);
  while (!Work.empty())
    for (User *U : Work.pop_back_val()->users()) {
      auto *I = cast<Instruction>(U);
      if (!L.contains(I) || !Seen.insert(I).second)
        continue;
      if (Matters(*I))
        return true;
      Work.push_back(I);
    }
  return false;
}

/// If the optimiser saw a zero reach it, it would delete the check.
bool refusesZero(const Instruction &I) {
  return (I.isIntDivRem() && !isa<Constant>(I.getOperand(1))) || isLookUp(I);
}

bool steersLoop(const Instruction &I) {
  return (I.mayReadOrWriteMemory() && meetingAt(I) != Meeting::Exchange) ||
         I.isTerminator() || I.isIntDivRem() || isLookUp(I);
}

bool isTestedLast(const Loop *L) {
  BasicBlock *Latch = L->getLoopLatch();
  return Latch && isa<BranchInst>(Latch->getTerminator()) &&
         L->isLoopExiting(Latch);
}

/// What an optimiser leaves over when it unrolls. Tests before it would cost
/// more than the checks in it.
bool isRemainder(const Loop &L, const DominatorTree &Dominators) {
  constexpr unsigned MostRounds = 3;
  std::optional<CountedLoop> Counted = countedLoop(L, Dominators);
  auto IsSmall = [&](Value *V) {
    KnownBits Bits = computeKnownBits(V, L.getHeader()->getDataLayout());
    return Bits.getMaxValue().ule(MostRounds);
  };
  return L.isInnermost() && Counted && Counted->IsTestedLast &&
         IsSmall(*Counted->Counting.Start) && IsSmall(Counted->Bound);
}

bool usesLocalArray(const Instruction *I) {
  return any_of(I->operands(), [](Value *Operand) {
    return isa<AllocaInst>(getUnderlyingObject(Operand));
  });
}

class Chooser {
public:
  explicit Chooser(const VariantFacts &Facts) : Facts(Facts) {}

  /// For \p L itself, or else for the loops in it.
  std::vector<FastPath> forLoop(Loop &L);
  void addRuns(BasicBlock &Block, std::vector<FastPath> &Paths);

private:
  std::optional<FastPath> tryLoop(Loop &L);
  void planRestarts(FastPath &Path);
  void tryToClamp(const Check &G, FastPath &Path);
  bool staysTogether(FastPath &Path);
  size_t numCleared(const FastPath &Path) const {
    return count_if(Facts.Checks,
                    [&](const Check &G) { return Path.Entry.clears(G); });
  }

  const VariantFacts &Facts;
};

/// For a loop that only reads.
void Chooser::planRestarts(FastPath &Path) {
  // Each is a load of its own. More do better as a run that shares one test.
  constexpr size_t MostDeferred = 3, Unrolled = 4;
  Loop &L = *Path.Where.Loop;
  // A fault in an endless loop must not wait for its end.
  bool Ends = all_of(L.getLoopsInPreorder(), [&](Loop *Inner) {
    std::optional<CountedLoop> Counted = countedLoop(*Inner, Facts.Dominators);
    return Counted && Path.Entry.Tested.contains(Counted->Counter);
  });
  // Such loops come unrolled, and a branch would part their loads. With another
  // way out of them, ptxas no longer has a warp meet after inner branches.
  bool IsOptimised = any_of(L.getLoopsInPreorder(), isTestedLast);
  SmallVector<const Check *> Steering;
  for (const Check &G : Facts.Checks)
    if (L.contains(G.First) && !Path.Entry.clears(G))
      (Ends && !feeds(G, L, steersLoop) ? Path.Deferred : Steering)
          .push_back(&G);
  if (!IsOptimised && !Facts.HasExactCopy && !Path.IsVoted)
    Path.Restarting = Steering;
  // All or none: a check that stayed could report what a zero has led to.
  if (IsOptimised && L.isInnermost() && !Path.IsVoted && !Steering.empty() &&
      none_of(Steering,
              [&](const Check *G) { return feeds(*G, L, refusesZero); })) {
    append_range(Path.Deferred, Steering);
    Path.CutShort = cast<BranchInst>(L.getLoopLatch()->getTerminator());
    Path.StaysIfTrue = Path.CutShort->getSuccessor(0) == L.getHeader();
  }
  auto IsShort = [](const Check *G) {
    return G->FailConditions[0]->getOperand(0)->getType()->isIntegerTy(32);
  };
  bool SuitsRun =
      Facts.HasExactCopy && !Path.CutShort &&
      (IsOptimised ? Path.Deferred.size() > MostDeferred * Unrolled &&
                         all_of(Path.Deferred, IsShort)
                   : Path.Deferred.size() > MostDeferred);
  if (SuitsRun || (Path.IsVoted && !staysTogether(Path)))
    Path.Deferred.clear();
  for (const Check *G : Path.Deferred)
    tryToClamp(*G, Path);
}

/// A load under a condition takes more instructions than a smaller index does.
void Chooser::tryToClamp(const Check &G, FastPath &Path) {
  Value *Limit = Path.Entry.Limits.lookup(G.FailConditions[0]);
  if (G.FailConditions.size() != 1 || !Limit ||
      !Limit->getType()->isIntegerTy(32) ||
      !runsEveryRound(G.First->getParent(), Path.Where, Facts))
    return;
  auto &[Stage, MayFail] = Path.Entry.Stages.back();
  IRBuilder<> B(Stage->getTerminator());
  MayFail = B.CreateOr(MayFail, B.CreateIsNull(Limit));
  Path.Clamped.insert(&G);
}

/// Whether a warp's threads make each exchange together, if they make as many
/// rounds. Then they may wait for each other at the end.
bool Chooser::staysTogether(FastPath &Path) {
  SetVector<Loop *> Around;
  for (Instruction *I : Path.Where.instructions()) {
    if (suitsOneThread(I))
      continue;
    // A reduction takes its mask last, and the others first.
    bool IsLast =
        cast<CallBase>(I)->getCalledOperand()->getName().contains("redux");
    auto *Mask = dyn_cast<ConstantInt>(I->getOperand(IsLast));
    if (!Mask || !Mask->isMinusOne() ||
        !runsEveryRound(I->getParent(), Path.Where, Facts))
      return false;
    for (Loop *L = Facts.Loops.getLoopFor(I->getParent());
         Path.Where.Loop->contains(L); L = L->getParentLoop())
      Around.insert(L);
  }
  for (Loop *L : Around) {
    Value *Extent = Path.Entry.Extents.lookup(L);
    if (!Extent || !L->getExitingBlock())
      return false;
    Path.SameInWarp.push_back(Extent);
  }
  return true;
}

std::optional<FastPath> Chooser::tryLoop(Loop &L) {
  FastPath Path{CodeSpan{&L}};
  SmallVector<Instruction *> Code = Path.Where.instructions();
  BasicBlock *Entry, *Latch;
  if (!L.getIncomingAndBackEdge(Entry, Latch) || !all_of(Code, mayBeCopied) ||
      (Facts.HasExactCopy && isRemainder(L, Facts.Dominators)) ||
      none_of(Facts.Checks,
              [&](const Check &G) { return L.contains(G.First); }))
    return std::nullopt;
  Path.Entry = buildEntryTests(Path.Where, Facts);
  Path.IsVoted = !all_of(Code, suitsOneThread);
  if (all_of(Code, mayRunTwice))
    planRestarts(Path);
  if (!numCleared(Path) && Path.Deferred.empty() && Path.Restarting.empty()) {
    Path.Entry.discard();
    return std::nullopt;
  }
  // An array stays in registers only if the loops that index it are unrolled.
  if (none_of(Code, usesLocalArray))
    for (Loop *Inner : L.getLoopsInPreorder())
      if (BasicBlock *End = Inner->getLoopLatch())
        Path.ColdLatches.push_back(End->getTerminator());
  return Path;
}

/// Whether every check is at least as cheap in \p Outer as in \p Inner.
bool subsumes(const FastPath &Outer, const FastPath &Inner) {
  auto IsCleared = [&](const Check *G) { return Outer.Entry.clears(*G); };
  return all_of(Inner.Entry.Cleared,
                [&](Instruction *S) { return Outer.Entry.Cleared.count(S); }) &&
         all_of(Inner.Deferred,
                [&](const Check *G) {
                  return IsCleared(G) || is_contained(Outer.Deferred, G);
                }) &&
         all_of(Inner.Restarting, [&](const Check *G) {
           return IsCleared(G) || is_contained(Outer.Restarting, G);
         });
}

std::vector<FastPath> Chooser::forLoop(Loop &L) {
  std::vector<FastPath> Paths;
  if (L.getLoopDepth() > DeepestLoop)
    return Paths;
  for (Loop *Inner : L)
    append_range(Paths, forLoop(*Inner));
  std::optional<FastPath> Own = tryLoop(L);
  if (!Own)
    return Paths;
  if (!all_of(Paths, [&](const FastPath &P) { return subsumes(*Own, P); })) {
    Own->Entry.discard();
    return Paths;
  }
  for (FastPath &P : Paths)
    P.Entry.discard();
  return {std::move(*Own)};
}

void Chooser::addRuns(BasicBlock &Block, std::vector<FastPath> &Paths) {
  SmallVector<const Check *> InOrder;
  for (const Check &G : Facts.Checks)
    if (G.First->getParent() == &Block)
      InOrder.push_back(&G);
  sort(InOrder, [](const Check *Left, const Check *Right) {
    return Left->First->comesBefore(Right->First);
  });
  for (ArrayRef<const Check *> Left = InOrder; Left.size() > 1;) {
    CodeSpan Run{nullptr, Left[0]->First, Left[0]->Last};
    size_t Length = 1;
    for (; Length < Left.size(); ++Length) {
      const Check &Next = *Left[Length];
      // The checks of one instruction, such as a copy, stay together.
      if (Run.contains(*Next.Last))
        continue;
      if (!Run.contains(*Next.First) &&
          (Length >= LongestRun ||
           !all_of(CodeSpan{nullptr, Run.Last, Next.Last}.instructions(),
                   mayBeInRun)))
        break;
      Run.Last = Next.Last;
    }
    Left = Left.drop_front(Length);
    if (Length == 1 || !all_of(Run.instructions(), mayBeInRun))
      continue;
    FastPath Path{Run, buildEntryTests(Run, Facts)};
    Loop *Around =
        Facts.HasExactCopy ? nullptr : Facts.Loops.getLoopFor(&Block);
    if (auto Ahead =
            Around ? buildTestsBeforeLoop(Run, *Around, Facts,
                                          std::max<size_t>(2, numCleared(Path)))
                   : std::nullopt) {
      Path.Entry.discard();
      Path.Entry = std::move(*Ahead);
    }
    // Each stage is a branch too.
    if (numCleared(Path) >= std::max<size_t>(2, Path.Entry.Stages.size()))
      Paths.push_back(std::move(Path));
    else
      Path.Entry.discard();
  }
}

/// Has all of a warp's threads take the same copy. If some are not there at the
/// start, no vote may wait for them, and all take the first.
void decideByVote(FastPath &Path) {
  auto &Stages = Path.Entry.Stages;
  for (auto &[Stage, MayFail] : Stages) {
    IRBuilder<> B(Stage->getTerminator());
    Value *All = B.getInt32(-1), *Mask = All;
    if (Stage == Stages.front().first) {
      Mask = B.CreateIntrinsic(Intrinsic::nvvm_activemask, {});
      MayFail = B.CreateOr(MayFail, B.CreateICmpNE(Mask, All));
    }
    if (Stage == Stages.back().first && !Path.Deferred.empty())
      for (Value *Own : Path.SameInWarp) {
        Value *First =
            B.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                              {Mask, B.CreateZExtOrTrunc(Own, B.getInt32Ty()),
                               B.getInt32(0), B.getInt32(31)});
        First = B.CreateZExtOrTrunc(First, Own->getType());
        MayFail = B.CreateOr(MayFail, B.CreateICmpNE(Own, First));
      }
    MayFail = B.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync, {Mask, MayFail});
  }
}

/// Puts the stages before the span, and gives its blocks. Until there is a
/// second copy, the last stage leads to the first either way.
SmallVector<BasicBlock *> connect(FastPath &Path, bool HasExactCopy) {
  SmallVector<BasicBlock *> Blocks;
  BasicBlock *Before;
  if (Loop *L = Path.Where.Loop) {
    // LLVM's own splitting would reorder the phis' values, which overflow
    // tracing pairs with the clean copy's.
    BasicBlock *Header = L->getHeader(), *Outside = L->getLoopPredecessor();
    Before = BasicBlock::Create(Header->getContext(), "", Header->getParent(),
                                Header);
    BranchInst::Create(Header, Before);
    Outside->getTerminator()->replaceSuccessorWith(Header, Before);
    Header->replacePhiUsesWith(Outside, Before);
    append_range(Blocks, L->blocks());
  } else {
    Before = Path.Where.First->getParent();
    BasicBlock *Head = Before->splitBasicBlock(Path.Where.First);
    Head->splitBasicBlock(Path.Where.Last->getNextNode());
    Blocks.push_back(Head);
  }
  if (Path.IsVoted)
    decideByVote(Path);
  BasicBlock *Next = Path.Slow =
      Before->splitBasicBlock(Before->getTerminator());
  Blocks.push_back(Path.Slow);
  for (auto [Stage, MayOverflow] : reverse(Path.Entry.Stages)) {
    auto *Branch = BranchInst::Create(Path.Slow, Next, MayOverflow);
    Branch->setMetadata(LLVMContext::MD_prof, unlikely(Stage->getContext()));
    ReplaceInstWithInst(Stage->getTerminator(), Branch);
    // A run's tests fail only where a check would.
    markAsCheck(*Branch, HasExactCopy && !Path.Where.Loop);
    markAsEntryTest(*Branch);
    Stage->moveAfter(Before);
    Next = Stage;
  }
  Before->getTerminator()->setSuccessor(0, Next);
  return Blocks;
}

} // namespace

std::vector<FastPath> planFastPaths(Function &Variant,
                                    MutableArrayRef<Check> Checks,
                                    bool HasExactCopy,
                                    FunctionAnalysisManager &FAM) {
  describeMathCalls(Variant);
  std::vector<FastPath> Paths;
  VariantFacts Facts{Checks, FAM.getResult<LoopAnalysis>(Variant),
                     FAM.getResult<DominatorTreeAnalysis>(Variant),
                     FAM.getResult<AAManager>(Variant), HasExactCopy};
  Chooser Choice(Facts);
  for (Loop *L : Facts.Loops)
    append_range(Paths, Choice.forLoop(*L));
  SetVector<BasicBlock *> Straight;
  for (const Check &G : Checks)
    if (none_of(Paths, [&](auto &P) { return P.Where.contains(*G.First); }))
      Straight.insert(G.First->getParent());
  for (BasicBlock *Block : Straight)
    Choice.addRuns(*Block, Paths);

  // One span may leave straight into the next, so exits are found last.
  std::vector<SmallVector<BasicBlock *>> Blocks(Paths.size());
  for (auto [Path, Own] : zip(Paths, Blocks))
    Own = connect(Path, HasExactCopy);
  for (auto [Path, Own] : zip(Paths, Blocks)) {
    for (BasicBlock *Block : Own)
      Path.Exits.insert_range(successors(Block));
    for (BasicBlock *Block : Own)
      Path.Exits.erase(Block);
  }
  FAM.clear(Variant, Variant.getName());
  return Paths;
}

} // namespace gpubounds
