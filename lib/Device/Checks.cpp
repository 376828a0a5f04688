#include "Device/Checks.h"
#include "Device/Offsets.h"
#include "Normalize/Assumptions.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/MDBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpubounds {
namespace {

struct Check {
  const Access *Checked;
  unsigned Site;
  Position Where;
};

class CheckInserter {
public:
  CheckInserter(KernelVariant &Variant, const KernelProof &Proof,
                Verdict Trusted, Counters Counts)
      : Variant(Variant), Proof(Proof), Trusted(Trusted), Counts(Counts) {}

  void run(RiskyOperations &Operations);

private:
  bool cannotOverflow(const Instruction &I) const;
  void restoreHarmlessFlags();
  Value *fails(const Check &C, IRBuilder<> &B);
  void record(const Check &C, Overflow Cause, IRBuilder<> &B);
  Instruction *branch(const Check &C, OverflowTracer &Tracer);

  KernelVariant &Variant;
  const KernelProof &Proof;
  Verdict Trusted;
  Counters Counts;
  SmallVector<Check> Checks;
};

bool CheckInserter::cannotOverflow(const Instruction &I) const {
  return Proof.NoOverflow.lookup_or(&I, Verdict::Checked) <= Trusted;
}

/// The optimiser may assume that nothing overflows, except where that could
/// let a bad access past its check.
void CheckInserter::restoreHarmlessFlags() {
  Function &Clean = Variant.Kernel.Clean;
  SmallVector<Value *> Work;
  for (const Check &C : Checks)
    Work.append({C.Checked->Pointer, C.Checked->Length});
  for (BasicBlock &Block : Clean)
    Work.push_back(Block.getTerminator());
  SmallPtrSet<Instruction *, 32> Deciding;
  while (!Work.empty())
    if (auto *I = dyn_cast<Instruction>(Work.pop_back_val());
        I && !isa<LoadInst>(I) && Deciding.insert(I).second)
      append_range(Work, I->operand_values());
  for (Instruction &I : instructions(Clean))
    if (!Deciding.contains(&I) || cannotOverflow(I))
      restoreFlags(*cast<Instruction>(Variant(&I)));
}

Value *CheckInserter::fails(const Check &C, IRBuilder<> &B) {
  Value *Length = B.CreateZExt(Variant(C.Checked->Length), B.getInt64Ty());
  // The number of offsets at which the access fits, which no thread changes.
  Value *Room =
      B.CreateBinaryIntrinsic(Intrinsic::usub_sat, C.Where.ObjectBytes,
                              B.CreateSub(Length, B.getInt64(1)));
  Value *IsOutside = B.CreateICmpUGE(C.Where.Offset, Room);
  return isa<Constant>(Length)
             ? IsOutside
             : B.CreateAnd(IsOutside, B.CreateIsNotNull(Length));
}

void CheckInserter::record(const Check &C, Overflow Cause, IRBuilder<> &B) {
  Value *Counter = B.CreatePtrToInt(
      B.CreateConstGEP1_64(B.getInt64Ty(), Counts.Array, Counts.First + C.Site),
      B.getInt64Ty());
  Value *Arguments[] = {
      Variant.faultLog(),
      Variant.launchNumber(),
      Counter,
      C.Where.Object,
      C.Where.Offset,
      B.CreateZExt(Variant(C.Checked->Length), B.getInt64Ty()),
      C.Where.ObjectBytes,
      Cause.Operation,
      Cause.Left,
      Cause.Right};
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  CallInst *Call = B.CreateCall(
      Variant.function().getParent()->getOrInsertFunction(
          RecordFaultSymbol, FunctionType::get(B.getVoidTy(), Types, false)),
      Arguments);
  // It touches nothing that the kernel sees, so loads may still move past it.
  Call->setMemoryEffects(MemoryEffects::inaccessibleMemOnly());
  Call->setDoesNotThrow();
  Call->addFnAttr(Attribute::WillReturn);
}

/// Branches before the access, and gives the end of the path on which it is
/// made.
Instruction *CheckInserter::branch(const Check &C, OverflowTracer &Tracer) {
  auto *First = cast<Instruction>(Variant(C.Checked->First));
  IRBuilder<> B(First);
  Instruction *Bad, *Good;
  SplitBlockAndInsertIfThenElse(
      fails(C, B), First, &Bad, &Good,
      MDBuilder(B.getContext()).createUnlikelyBranchWeights());
  B.SetInsertPoint(Bad);
  // Tracing is most of a check's code, and so of a huge kernel's compile time.
  constexpr size_t MostTraced = 256;
  record(C,
         Checks.size() <= MostTraced ? Tracer.trace(C.Checked->Pointer, B)
                                     : Overflow::none(B),
         B);
  BasicBlock *Allowed = Good->getParent();
  Allowed->splice(
      Allowed->begin(), First->getParent(), First->getIterator(),
      std::next(cast<Instruction>(Variant(C.Checked->Last))->getIterator()));
  return Good;
}

/// Gives zero for whatever \p Allowed computes, when it is skipped.
void mergeResults(BasicBlock &Allowed) {
  BasicBlock *Rest = Allowed.getSingleSuccessor();
  IRBuilder<> B(Rest, Rest->begin());
  for (Instruction &I : Allowed) {
    if (!I.isUsedOutsideOfBlock(&Allowed))
      continue;
    PHINode *Result = B.CreatePHI(I.getType(), 2);
    I.replaceUsesOutsideBlock(Result, &Allowed);
    for (BasicBlock *From : predecessors(Rest))
      Result->addIncoming(From == &Allowed
                              ? cast<Value>(&I)
                              : Constant::getNullValue(I.getType()),
                          From);
  }
}

void CheckInserter::run(RiskyOperations &Operations) {
  OffsetBuilder Offsets(Variant);
  for (auto [Site, A, J] : enumerate(Variant.Kernel.All, Proof.Judgements))
    if (J.Result > Trusted && J.Result != Verdict::Unchecked)
      Checks.push_back({&A, unsigned(Site), Offsets.positionOf(A.Pointer)});
  restoreHarmlessFlags();

  auto IsSafe = [&](const Instruction &I) { return cannotOverflow(I); };
  OverflowTracer Tracer(Variant, Operations, IsSafe,
                        /*FollowsPhis=*/Trusted == Verdict::Proved);
  // Checks use earlier results too, so those are merged once all are in place.
  SmallVector<Instruction *> Guarded;
  for (const Check &C : Checks)
    Guarded.push_back(branch(C, Tracer));
  // Last first, since a copy's second check lies inside its first.
  for (Instruction *End : reverse(Guarded))
    mergeResults(*End->getParent());
}

} // namespace

void insertChecks(KernelVariant &Variant, const KernelProof &Proof,
                  Verdict Trusted, Counters Counts,
                  RiskyOperations &Operations) {
  CheckInserter(Variant, Proof, Trusted, Counts).run(Operations);
}

} // namespace gpubounds
