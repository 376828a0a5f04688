#include "Instrument/Backend/MergedExits.h"
#include "Instrument/Backend/Duplication.h"
#include "Instrument/Weights.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

#define DEBUG_TYPE "gpubounds-checks"
ALWAYS_ENABLED_STATISTIC(NumMerged,
                         "Checks that share an earlier one's branch");

namespace gpubounds {
namespace {

/// Each address is held in registers from its check to its access.
constexpr unsigned MostMerged = 8;
constexpr unsigned MostMoved = 24, LongestBlock = 100;
/// Instructions of hand-overs, over a variant.
constexpr size_t MostCopied = 2000;
/// Each exit that is crossed keeps one more load's result in a register.
constexpr unsigned MostCrossed = 4;

/// The instructions in some blocks that conditions are worked out from.
struct Slice {
  /// False if \p V cannot be worked out before those blocks.
  bool add(Value *V, unsigned Depth = MostMoved);

  SmallPtrSet<BasicBlock *, 8> Blocks;
  SetVector<Instruction *> Steps; ///< Operands first.
};

bool Slice::add(Value *V, unsigned Depth) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Blocks.contains(I->getParent()) || Steps.contains(I))
    return true;
  if (!Depth || isa<PHINode>(I) || I->mayReadOrWriteMemory() ||
      !isSafeToSpeculativelyExecute(I) ||
      !all_of(I->operand_values(),
              [&](Value *Operand) { return add(Operand, Depth - 1); }))
    return false;
  Steps.insert(I);
  return true;
}

class ExitMerger {
public:
  ExitMerger(Function &Variant, const Function &ExactCopy);
  void run();

private:
  struct Exit {
    BranchInst *Branch;
    unsigned Leaving; ///< The number of that successor.

    BasicBlock *handOver() const { return Branch->getSuccessor(Leaving); }
    BasicBlock *next() const { return Branch->getSuccessor(1 - Leaving); }
    Value *isTaken(IRBuilder<> &B) const {
      return Leaving ? B.CreateNot(Branch->getCondition())
                     : Branch->getCondition();
    }
  };
  std::optional<Exit> exitOf(BasicBlock &Block) const;
  SmallVector<Exit> chainFrom(BasicBlock &Block, Slice &Tests) const;
  void giveOwnHandOver(const Exit &At);
  void sinkArithmetic(const Exit &At);
  void merge(ArrayRef<Exit> Chain);

  Function &Variant;
  SmallPtrSet<const BasicBlock *, 16> HandOvers;
  size_t Room = MostCopied;
  DenseMap<Instruction *, unsigned> Crossed;
};

ExitMerger::ExitMerger(Function &Variant, const Function &ExactCopy)
    : Variant(Variant) {
  SmallVector<const BasicBlock *> Work;
  for (const User *Call : ExactCopy.users())
    Work.push_back(cast<Instruction>(Call)->getParent());
  // The optimiser may have joined their ends.
  while (!Work.empty())
    if (const BasicBlock *Block = Work.pop_back_val();
        HandOvers.insert(Block).second)
      copy_if(
          predecessors(Block), std::back_inserter(Work),
          [](const BasicBlock *From) { return From->getSingleSuccessor(); });
}

std::optional<ExitMerger::Exit> ExitMerger::exitOf(BasicBlock &Block) const {
  auto *Branch = dyn_cast<BranchInst>(Block.getTerminator());
  if (!Branch || !Branch->isConditional())
    return std::nullopt;
  bool Leaves[] = {HandOvers.contains(Branch->getSuccessor(0)),
                   HandOvers.contains(Branch->getSuccessor(1))};
  if (Leaves[0] == Leaves[1])
    return std::nullopt;
  return Exit{Branch, Leaves[1]};
}

/// Exits that follow each other with no other branch between.
SmallVector<ExitMerger::Exit> ExitMerger::chainFrom(BasicBlock &Block,
                                                    Slice &Tests) const {
  SmallVector<Exit> Chain;
  for (std::optional<Exit> Next = exitOf(Block); Next;) {
    BasicBlock *Between = Chain.emplace_back(*Next).next();
    Next = exitOf(*Between);
    Slice More = Tests;
    More.Blocks.insert(Between);
    if (!Next || Chain.size() == MostMerged || Between->size() > LongestBlock ||
        !Between->getSinglePredecessor() ||
        !More.add(Next->Branch->getCondition()))
      break;
    Tests = std::move(More);
  }
  return Chain;
}

/// The optimiser has fitted each hand-over to its own condition. So a thread
/// that will leave goes through a copy of the chain, to the right one.
void ExitMerger::merge(ArrayRef<Exit> Chain) {
  ValueToValueMapTy Map;
  SmallVector<BasicBlock *> Copies{
      BasicBlock::Create(Variant.getContext(), "", &Variant)};
  Chain[0].Branch->clone()->insertInto(Copies[0], Copies[0]->end());
  for (const Exit &Step : drop_end(Chain))
    Map[Step.next()] =
        Copies.emplace_back(CloneBasicBlock(Step.next(), Map, "", &Variant));
  remapInstructionsInBlocks(Copies, Map);
  for (auto [Step, Copy] : zip_equal(Chain, Copies))
    Step.handOver()->replacePhiUsesWith(Step.Branch->getParent(), Copy);
  ReplaceInstWithInst(Copies.back()->getTerminator(),
                      BranchInst::Create(Chain.back().handOver()));

  IRBuilder<> B(Chain[0].Branch);
  Value *IsAnyTaken = Chain[0].isTaken(B);
  // One may be poison, but only where an earlier one is taken.
  for (const Exit &Step : drop_begin(Chain))
    IsAnyTaken = B.CreateLogicalOr(IsAnyTaken, Step.isTaken(B));
  SmallVector<BasicBlock *> Between;
  for (const Exit &Step : Chain) {
    BasicBlock *Next = Between.emplace_back(Step.next());
    ReplaceInstWithInst(Step.Branch,
                        &Step == Chain.data()
                            ? BranchInst::Create(Copies[0], Next, IsAnyTaken)
                            : BranchInst::Create(Next));
  }
  B.GetInsertBlock()->getTerminator()->setMetadata(LLVMContext::MD_prof,
                                                   unlikely(B.getContext()));

  for (BasicBlock *Block : drop_end(Between))
    for (Instruction &Own : drop_end(*Block))
      mergeDefinitions(Own, *cast<BasicBlock>(Map[Block]), *Map[&Own]);
  HandOvers.insert_range(Copies);
}

/// The exits of an unrolled loop share a hand-over. ptxas would make the moves
/// for its phis before each branch.
void ExitMerger::giveOwnHandOver(const Exit &At) {
  BasicBlock *From = At.Branch->getParent(), *Shared = At.handOver();
  if (Shared->getSinglePredecessor())
    return;
  BasicBlock *Own = SplitEdge(From, Shared);
  HandOvers.insert(Own);
  if (Shared->phis().empty() || Shared->size() > Room)
    return;
  Room -= Shared->size();
  duplicateSuccessor(*Own);
}

/// ptxas moves nothing past a branch. So a use of a load would wait for it
/// before the next load is made, and an address would be worked out in parts.
void ExitMerger::sinkArithmetic(const Exit &At) {
  BasicBlock *From = At.Branch->getParent();
  if (!At.next()->getSinglePredecessor())
    return;
  FoldSingleEntryPHINodes(At.next()), FoldSingleEntryPHINodes(At.handOver());
  for (Instruction &I : make_early_inc_range(reverse(*From))) {
    if (isa<PHINode, AllocaInst>(I) || I.isTerminator() ||
        I.mayReadOrWriteMemory() || !isSafeToSpeculativelyExecute(&I) ||
        I.getType()->isVoidTy() || I.isUsedInBasicBlock(From) ||
        ++Crossed[&I] > MostCrossed)
      continue;
    Instruction *Cold = I.clone();
    Cold->insertBefore(At.handOver()->begin());
    I.moveBefore(At.next()->begin());
    mergeDefinitions(I, *At.handOver(), *Cold);
    if (Cold->use_empty())
      Cold->eraseFromParent();
    if (I.use_empty())
      Crossed.erase(&I), I.eraseFromParent();
  }
}

void ExitMerger::run() {
  ReversePostOrderTraversal<Function *> InOrder(&Variant);
  for (BasicBlock *Block : InOrder)
    if (std::optional<Exit> At = exitOf(*Block)) {
      giveOwnHandOver(*At);
      sinkArithmetic(*At);
    }
  for (BasicBlock *Block : InOrder) {
    Slice Tests;
    SmallVector<Exit> Chain = chainFrom(*Block, Tests);
    if (Chain.size() < 2)
      continue;
    for (const Exit &Step : drop_end(Chain))
      FoldSingleEntryPHINodes(Step.next());
    for (Instruction *Step : Tests.Steps)
      Step->moveBefore(Chain[0].Branch->getIterator());
    merge(Chain);
    NumMerged += Chain.size() - 1;
  }
  for (BasicBlock &Block : make_early_inc_range(Variant))
    MergeBlockIntoPredecessor(&Block);
}

} // namespace

void mergeExits(Function &Variant, const Function &ExactCopy) {
  ExitMerger(Variant, ExactCopy).run();
}

} // namespace gpubounds
