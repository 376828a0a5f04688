#include "Instrument/Versioning/FastPaths.h"
#include "Analysis/Induction.h"
#include "Instrument/Checks/Offsets.h"
#include "Instrument/Versioning/ExactCopy.h"
#include "Instrument/Weights.h"

#include "llvm/Analysis/AliasAnalysis.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// A run's indices are all worked out at its start, which takes registers.
constexpr size_t LongestRun = 32;
/// Trying a loop goes through all the loops in it.
constexpr unsigned DeepestLoop = 16;

/// Threads that meet at a barrier or a shuffle must not be in different copies.
bool needsOtherThreads(const CallBase &Call) {
  // LLVM does not mark all of the tensor cores' operations as convergent.
  StringRef Name = Call.getCalledOperand()->getName();
  return Call.isConvergent() || Name.contains("mma") || Name.contains("matrix");
}

bool mayBeCopied(const Instruction *I) {
  const auto *Call = dyn_cast<CallBase>(I);
  return !isa<AllocaInst>(I) && !I->isVolatile() && I->willReturn() &&
         !(Call && (needsOtherThreads(*Call) || Call->cannotDuplicate()));
}

bool mayRunTwice(const Instruction *I) {
  return !I->mayHaveSideEffects() || isa<NoAliasScopeDeclInst>(I);
}

/// Whether \p L does the same and goes the same way, whatever \p G loads.
bool isOnlyComputedWith(const Check &G, const Loop &L) {
  SmallVector<Instruction *> Work =
      CodeSpan{nullptr, G.First, G.Last}.instructions();
  SmallPtrSet<Instruction *, 16> Seen(from_range, Work);
  while (!Work.empty())
    for (User *U : Work.pop_back_val()->users()) {
      auto *I = cast<Instruction>(U);
      if (!L.contains(I) || !Seen.insert(I).second)
        continue;
      if (I->mayReadOrWriteMemory() || I->isTerminator() || I->isIntDivRem() ||
          isLookUp(*I))
        return false;
      Work.push_back(I);
    }
  return true;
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
  size_t numCleared(const FastPath &Path) const {
    return count_if(Facts.Checks,
                    [&](const Check &G) { return Path.Entry.clears(G); });
  }

  const VariantFacts &Facts;
};

std::optional<FastPath> Chooser::tryLoop(Loop &L) {
  FastPath Path{CodeSpan{&L}};
  SmallVector<Instruction *> Code = Path.Where.instructions();
  BasicBlock *Entry, *Latch;
  if (!L.getIncomingAndBackEdge(Entry, Latch) || !all_of(Code, mayBeCopied) ||
      none_of(Facts.Checks,
              [&](const Check &G) { return L.contains(G.First); }))
    return std::nullopt;
  Path.Entry = buildEntryTests(Path.Where, Facts);
  if (all_of(Code, mayRunTwice)) {
    // A fault in an endless loop must not wait for its end.
    bool Ends = all_of(L.getLoopsInPreorder(), [&](Loop *Inner) {
      std::optional<CountedLoop> Counted =
          countedLoop(*Inner, Facts.Dominators);
      return Counted && Path.Entry.Tested.contains(Counted->Counter);
    });
    for (const Check &G : Facts.Checks) {
      if (!L.contains(G.First) || Path.Entry.clears(G))
        continue;
      if (Ends && isOnlyComputedWith(G, L))
        Path.Deferred.push_back(&G);
      else if (!Facts.HasExactCopy)
        Path.Restarting.push_back(&G);
    }
  }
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
                   mayBeCopied)))
        break;
      Run.Last = Next.Last;
    }
    Left = Left.drop_front(Length);
    if (Length == 1 || !all_of(Run.instructions(), mayBeCopied))
      continue;
    FastPath Path{Run, buildEntryTests(Run, Facts)};
    // Each stage is a branch too.
    if (numCleared(Path) >= std::max<size_t>(2, Path.Entry.Stages.size()))
      Paths.push_back(std::move(Path));
    else
      Path.Entry.discard();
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
