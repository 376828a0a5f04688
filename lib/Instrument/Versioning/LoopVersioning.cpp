#include "Instrument/Backend/Unrolling.h"
#include "Instrument/Versioning/ExactCopy.h"
#include "Instrument/Versioning/FastPaths.h"
#include "Instrument/Weights.h"

#include "llvm/ADT/DepthFirstIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

namespace gpubounds {
namespace {

class FastCopier {
public:
  explicit FastCopier(const FastPath &Path) : Path(Path) {}
  void run();

private:
  template <typename T> T *fast(T *Own) { return cast<T>(Map[Own]); }
  void copyBlocks();
  void defer(const Check &G);
  Value *mustStartOver(IRBuilder<> &B);
  void cutShort();
  void connectExits();
  void mergeValues();
  void dropChecks();

  const FastPath &Path;
  SmallSetVector<BasicBlock *, 16> Blocks, Copies;
  ValueToValueMapTy Map;
  /// For each object, whether a deferred load of it was left out. With one for
  /// all, an index's load would wait for the last index.
  SmallMapVector<unsigned, AllocaInst *, 4> IsSpoilt;
};

void FastCopier::copyBlocks() {
  df_iterator_default_set<BasicBlock *> Seen;
  Seen.insert(Path.Exits.begin(), Path.Exits.end());
  Blocks.insert_range(depth_first_ext(Path.Slow, Seen));
  for (BasicBlock *Block : Blocks) {
    BasicBlock *Copy = CloneBasicBlock(Block, Map);
    Copy->insertInto(Block->getParent(), Path.Slow);
    Map[Block] = Copy;
    Copies.insert(Copy);
  }
  remapInstructionsInBlocks(Copies.getArrayRef(), Map);
  Path.Entry.Stages.back().first->getTerminator()->setSuccessor(
      1, fast(Path.Slow));
}

/// \p Pointer with \p New for the index \p Old, or null if it has no such
/// index.
Value *withIndex(Value *Pointer, Value *Old, Value *New, IRBuilder<> &B,
                 unsigned Steps = 8) {
  if (Pointer == Old)
    return New;
  if (!Steps ||
      !isa<GetElementPtrInst, SExtInst, ZExtInst, AddrSpaceCastInst>(Pointer))
    return nullptr;
  Instruction *Copy = nullptr;
  for (Use &U : cast<Instruction>(Pointer)->operands())
    if (Value *Other = withIndex(U, Old, New, B, Steps - 1)) {
      Copy = Copy ? Copy : cast<Instruction>(Pointer)->clone();
      Copy->setOperand(U.getOperandNo(), Other);
    }
  return Copy ? B.Insert(Copy) : nullptr;
}

/// Has the loads behind \p Check take the first element instead, and drops it.
bool clamp(BranchInst &Check, Value *OwnCondition) {
  auto *Fails = dyn_cast<ICmpInst>(OwnCondition);
  if (!Fails)
    return false;
  IRBuilder<> B(&Check);
  Value *Index = Fails->getOperand(0);
  Value *Safe = B.CreateSelect(Check.getCondition(), B.getInt32(0), Index);
  SmallVector<std::pair<LoadInst *, Value *>> Moved;
  for (Instruction &I : *Check.getSuccessor(1)) {
    if (!I.mayReadOrWriteMemory())
      continue;
    auto *Load = dyn_cast<LoadInst>(&I);
    if (!Load)
      return false;
    B.SetInsertPoint(Load);
    Moved.emplace_back(Load,
                       withIndex(Load->getPointerOperand(), Index, Safe, B));
    if (!Moved.back().second)
      return false;
  }
  for (auto [Load, Pointer] : Moved)
    Load->setOperand(LoadInst::getPointerOperandIndex(), Pointer);
  Check.setCondition(B.getFalse());
  return true;
}

/// What is left is a load under a condition, which the GPU makes no branch for.
void FastCopier::defer(const Check &G) {
  IRBuilder<> B(fast(Path.Slow)->getTerminator());
  AllocaInst *&Flag = IsSpoilt[G.Object];
  if (!Flag) {
    BasicBlock &Entry = Path.Slow->getParent()->getEntryBlock();
    Flag = IRBuilder<>(&Entry, Entry.begin()).CreateAlloca(B.getInt1Ty());
    B.CreateStore(B.getFalse(), Flag);
  }
  BranchInst *Branch = fast(G.Branch);
  B.SetInsertPoint(Branch);
  Value *Fails = Branch->getCondition();
  // If no load needed the flag, ptxas would set it late, and keep each index in
  // a register until then.
  Value *Set = B.CreateOr(B.CreateLoad(B.getInt1Ty(), Flag), Fails);
  B.CreateStore(Set, Flag);
  Branch->setCondition(Set);
  markAsCheck(*Branch, false);
  if (Path.Clamped.contains(&G) && clamp(*Branch, Fails))
    return;
  BasicBlock *Rest = Branch->getSuccessor(1)->getSingleSuccessor();
  Branch->setSuccessor(0, Rest);
  for (PHINode &Loaded : Rest->phis())
    Loaded.addIncoming(Constant::getNullValue(Loaded.getType()),
                       Branch->getParent());
}

Value *FastCopier::mustStartOver(IRBuilder<> &B) {
  Value *Own = B.getFalse();
  for (AllocaInst *Flag : make_second_range(IsSpoilt))
    Own = B.CreateOr(B.CreateLoad(B.getInt1Ty(), Flag), Own);
  return Path.IsVoted ? B.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                                          {B.getInt32(-1), Own})
                      : Own;
}

void FastCopier::cutShort() {
  BranchInst *Back = fast(Path.CutShort);
  IRBuilder<> B(Back);
  Value *Ends = mustStartOver(B), *Own = Back->getCondition();
  Back->setCondition(B.CreateSelect(Ends, B.getInt1(!Path.StaysIfTrue), Own));
}

void FastCopier::connectExits() {
  for (BasicBlock *Block : Blocks)
    for (auto [Index, Exit] : enumerate(successors(Block))) {
      if (Blocks.contains(Exit))
        continue;
      auto *Leaving =
          BasicBlock::Create(Block->getContext(), "", Block->getParent(), Exit);
      fast(Block)->getTerminator()->setSuccessor(Index, Leaving);
      IRBuilder<> B(Leaving);
      if (!IsSpoilt.empty())
        B.CreateCondBr(mustStartOver(B), Path.Slow, Exit,
                       unlikely(B.getContext()));
      else
        B.CreateBr(Exit);
      // mergeValues turns these into the copy's own.
      for (PHINode &Phi : Exit->phis())
        Phi.addIncoming(Phi.getIncomingValueForBlock(Block), Leaving);
    }
}

/// What follows the span takes each value from the copy that ran.
void FastCopier::mergeValues() {
  for (BasicBlock *Block : Blocks)
    for (Instruction &I : *Block) {
      SmallVector<Use *> Outside;
      for (Use &U : I.uses())
        if (!Blocks.contains(cast<Instruction>(U.getUser())->getParent()))
          Outside.push_back(&U);
      if (Outside.empty())
        continue;
      SSAUpdater Merged;
      Merged.Initialize(I.getType(), "");
      Merged.AddAvailableValue(Block, &I);
      Merged.AddAvailableValue(fast(Block), fast(&I));
      for (Use *U : Outside)
        Merged.RewriteUse(*U);
    }
}

void FastCopier::dropChecks() {
  for (const Check *G : Path.Restarting) {
    fast(G->Branch)->setSuccessor(0, Path.Slow);
    markAsCheck(*fast(G->Branch), false);
  }
  for (Instruction *Own : Path.Entry.Tested) {
    Instruction *I = fast(Own);
    if (isa<OverflowingBinaryOperator, TruncInst>(I))
      I->setHasNoSignedWrap();
    else if (isa<ZExtInst>(I))
      I->setNonNeg();
  }
  // The first fail conditions of a run come before it, and so were not copied.
  Value *False = ConstantInt::getFalse(Path.Slow->getContext());
  for (Instruction *FailCondition : Path.Entry.Cleared)
    cast<Instruction>(Map.count(FailCondition) ? fast(FailCondition)
                                               : FailCondition)
        ->replaceUsesWithIf(False, [&](Use &U) {
          return Copies.contains(cast<Instruction>(U.getUser())->getParent());
        });
  for (auto [Own, Hoisted] : Path.Entry.Hoisted) {
    Instruction *Copy = fast(Own);
    Copy->replaceAllUsesWith(Hoisted);
    Copy->eraseFromParent();
  }
}

void FastCopier::run() {
  copyBlocks();
  for (const Check *G : Path.Deferred)
    defer(*G);
  if (Path.CutShort)
    cutShort();
  connectExits();
  mergeValues();
  dropChecks();
  for (Instruction *Latch : Path.ColdLatches)
    markAsCold(*Latch);
}

} // namespace

void addFastCopy(const FastPath &Path) { FastCopier(Path).run(); }

} // namespace gpubounds
