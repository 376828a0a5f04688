#include "Device/Checks.h"
#include "Device/Calls.h"
#include "Normalize/Assumptions.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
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
  SmallVector<Value *, 1> MemberOffsets; ///< Where Access::Members start.
  bool MayBeFreed = false;
};

/// One way for an access to be bad, with what abi::Failure says of it.
struct Test {
  abi::Failure Cause;
  Value *Fails, *Left = nullptr, *Right = nullptr;
};

class CheckInserter {
public:
  CheckInserter(KernelVariant &Variant, const KernelProof &Proof,
                Verdict Trusted)
      : Variant(Variant), Proof(Proof), Trusted(Trusted) {}

  void run(RiskyOperations &Operations);

private:
  bool cannotOverflow(const Instruction &I) const;
  void restoreHarmlessFlags();
  bool anyOrigin(const Check &C, function_ref<bool(ObjectKind)> Is) const;
  void plan(const Access &A, unsigned Site, OffsetBuilder &Offsets);
  Value *lengthOf(const Check &C, IRBuilder<> &B);
  std::optional<Test> testAlignment(const Check &C, IRBuilder<> &B);
  SmallVector<Test, 2> testsOf(Check &C, IRBuilder<> &B);
  Value *forgive(const Check &C, Value *IsOutside, Instruction *Before);
  void record(const Check &C, Value *Length, ArrayRef<Test> Tests,
              Overflow Cause, IRBuilder<> &B);
  Instruction *branch(Check &C, OverflowTracer &Tracer);
  void trackHeap(const Access &A, unsigned Site);

  KernelVariant &Variant;
  const KernelProof &Proof;
  Verdict Trusted;
  SmallVector<Check> Checks;
  SmallVector<Instruction *> Frees;
};

MDNode *unlikely(IRBuilder<> &B) {
  return MDBuilder(B.getContext()).createUnlikelyBranchWeights();
}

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
  for (const Access &A : Variant.Kernel.All)
    if (!A.Pointer)
      Work.push_back(A.First);
  SmallPtrSet<Instruction *, 32> Deciding;
  while (!Work.empty())
    if (auto *I = dyn_cast<Instruction>(Work.pop_back_val());
        I && !isa<LoadInst>(I) && Deciding.insert(I).second)
      append_range(Work, I->operand_values());
  for (Instruction &I : instructions(Clean))
    if (!Deciding.contains(&I) || cannotOverflow(I))
      restoreFlags(*cast<Instruction>(Variant(&I)));
}

bool CheckInserter::anyOrigin(const Check &C,
                              function_ref<bool(ObjectKind)> Is) const {
  return any_of(C.Checked->From.Objects, [&](unsigned Index) {
    return Is(Variant.Kernel.Pointers.objects()[Index].Kind);
  });
}

void CheckInserter::plan(const Access &A, unsigned Site,
                         OffsetBuilder &Offsets) {
  Check C{&A, Site, Offsets.positionOf(A.Pointer)};
  for (GetElementPtrInst *Step : A.Members)
    C.MemberOffsets.push_back(
        Offsets.positionOf(Step->getPointerOperand()).Offset);
  C.MayBeFreed =
      anyOrigin(C, [](ObjectKind K) { return K == ObjectKind::Heap; }) &&
      any_of(Frees, [&](Instruction *Free) {
        return isPotentiallyReachable(Free, A.First);
      });
  Checks.push_back(std::move(C));
}

Value *CheckInserter::lengthOf(const Check &C, IRBuilder<> &B) {
  return B.CreateZExt(Variant(C.Checked->Length), B.getInt64Ty());
}

Value *isOutside(Value *Offset, Value *Length, Value *Bytes, IRBuilder<> &B) {
  // The number of offsets at which the access fits, which no thread changes.
  Value *Room = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Bytes,
                                        B.CreateSub(Length, B.getInt64(1)));
  return B.CreateICmpUGE(Offset, Room);
}

std::optional<Test> CheckInserter::testAlignment(const Check &C,
                                                 IRBuilder<> &B) {
  const Access &A = *C.Checked;
  if (A.Alignment == 1 || (Proof.Judgements[C.Site].IsAlignedWithRoot &&
                           !anyOrigin(C, std::not_fn(isLaidOut))))
    return std::nullopt;
  // From a sum, the optimiser can drop the aligned terms and hoist the rest.
  Value *Address = anyOrigin(C,
                             [](ObjectKind K) {
                               return isLaidOut(K) || K == ObjectKind::Argument;
                             })
                       ? B.CreatePtrToInt(Variant(A.Pointer), B.getInt64Ty())
                       : B.CreateAdd(C.Where.Start, C.Where.Offset);
  return Test{abi::Failure::Alignment,
              B.CreateIsNotNull(B.CreateAnd(Address, A.Alignment - 1)),
              B.getInt64(A.Alignment), Address};
}

/// The test of the bounds comes first.
SmallVector<Test, 2> CheckInserter::testsOf(Check &C, IRBuilder<> &B) {
  Value *Length = lengthOf(C, B);
  if (C.MayBeFreed)
    C.Where.ObjectBytes =
        B.CreateSelect(callHelper(B, "is_freed", B.getInt1Ty(),
                                  {Variant.table(), C.Where.Start}),
                       B.getInt64(0), C.Where.ObjectBytes);
  SmallVector<Test, 2> Tests{
      {abi::Failure::Bounds,
       isOutside(C.Where.Offset, Length, C.Where.ObjectBytes, B)}};
  for (auto [Step, Start] : zip(C.Checked->Members, C.MemberOffsets)) {
    Value *Into = B.CreateSub(C.Where.Offset, Start),
          *Bytes = B.getInt64(memberBytes(*Step));
    Tests.push_back(
        {abi::Failure::Member, isOutside(Into, Length, Bytes, B), Into, Bytes});
  }
  if (std::optional<Test> Aligned = testAlignment(C, B))
    Tests.push_back(*Aligned);
  return Tests;
}

/// A pointer that was stored while it lay outside its array is found in the
/// wrong buffer. Gives whether the access is outside all the same.
Value *CheckInserter::forgive(const Check &C, Value *IsOutside,
                              Instruction *Before) {
  IRBuilder<> B(Before);
  BasicBlock *Head = Before->getParent();
  Instruction *Asking =
      SplitBlockAndInsertIfThen(IsOutside, Before, false, unlikely(B));
  B.SetInsertPoint(Asking);
  Value *StillIs = B.CreateNot(
      callHelper(B, "is_back_inside", B.getInt1Ty(),
                 {Variant.table(), C.Where.Origin,
                  B.CreateAdd(C.Where.Start, C.Where.Offset), lengthOf(C, B)},
                 MemoryEffects::none()));
  B.SetInsertPoint(Before);
  PHINode *Result = B.CreatePHI(B.getInt1Ty(), 2);
  Result->addIncoming(B.getFalse(), Head);
  Result->addIncoming(StillIs, Asking->getParent());
  return Result;
}

/// Records the first of \p Tests that fails. One does.
void CheckInserter::record(const Check &C, Value *Length, ArrayRef<Test> Tests,
                           Overflow Cause, IRBuilder<> &B) {
  Value *Why[3] = {};
  for (const Test &T : reverse(Tests)) {
    Value *Own[] = {B.getInt32(unsigned(T.Cause)), T.Left ? T.Left : Cause.Left,
                    T.Right ? T.Right : Cause.Right};
    for (auto [Chosen, Next] : zip(Why, Own))
      Chosen = Chosen ? B.CreateSelect(T.Fails, Next, Chosen) : Next;
  }
  // It touches nothing that the kernel sees, so loads may still move past it.
  callHelper(B, "record_fault", B.getVoidTy(),
             {Variant.extra(abi::ExtraLog), Variant.extra(abi::ExtraLaunch),
              Variant.Counts.address(C.Site), C.Where.Origin, C.Where.Start,
              C.Where.Offset, Length, C.Where.ObjectBytes, Why[0],
              Cause.Operation, Why[1], Why[2]},
             MemoryEffects::inaccessibleMemOnly());
}

/// Branches before the access, and gives the end of the path on which it is
/// made.
Instruction *CheckInserter::branch(Check &C, OverflowTracer &Tracer) {
  auto *First = cast<Instruction>(Variant(C.Checked->First));
  IRBuilder<> B(First);
  SmallVector<Test, 2> Tests = testsOf(C, B);
  if (anyOrigin(C, [](ObjectKind K) {
        return K == ObjectKind::Loaded || K == ObjectKind::Argument;
      }))
    Tests[0].Fails = forgive(C, Tests[0].Fails, First);
  B.SetInsertPoint(First);
  Value *Fails = Tests[0].Fails, *Length = lengthOf(C, B);
  for (const Test &T : drop_begin(Tests))
    Fails = B.CreateOr(Fails, T.Fails);
  Fails = B.CreateAnd(Fails, B.CreateIsNotNull(Length));

  Value *IsSkipped = C.Checked->IsWarpWide
                         ? B.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                                             {B.getInt32(-1), Fails})
                         : Fails;
  Instruction *Bad, *Good;
  SplitBlockAndInsertIfThenElse(IsSkipped, First, &Bad, &Good, unlikely(B));
  B.SetInsertPoint(
      IsSkipped == Fails ? Bad : SplitBlockAndInsertIfThen(Fails, Bad, false));
  // Tracing is most of a check's code, and so of a huge kernel's compile time.
  constexpr size_t MostTraced = 256;
  record(C, Length, Tests,
         Checks.size() <= MostTraced ? Tracer.trace(C.Checked->Pointer, B)
                                     : Overflow::none(B),
         B);
  BasicBlock *Allowed = Good->getParent();
  Allowed->splice(
      Allowed->begin(), First->getParent(), First->getIterator(),
      std::next(cast<Instruction>(Variant(C.Checked->Last))->getIterator()));
  return Good;
}

void CheckInserter::trackHeap(const Access &A, unsigned Site) {
  auto *Call = cast<CallBase>(Variant(A.First));
  IRBuilder<> B(A.Kind == AccessKind::Allocate ? Call->getNextNode() : Call);
  if (A.Kind == AccessKind::Allocate) {
    CallInst *Noted =
        callHelper(B, "note_malloc", Call->getType(),
                   {Variant.table(), Call, Call->getArgOperand(0)});
    Call->replaceUsesWithIf(Noted,
                            [&](Use &U) { return U.getUser() != Noted; });
    return;
  }
  Value *Block = B.CreatePtrToInt(Call->getArgOperand(0), B.getInt64Ty()),
        *Zero = B.getInt64(0);
  Test Twice{abi::Failure::DoubleFree, callHelper(B, "note_free", B.getInt1Ty(),
                                                  {Variant.table(), Block})};
  Instruction *Bad, *Good;
  SplitBlockAndInsertIfThenElse(Twice.Fails, Call, &Bad, &Good, unlikely(B));
  Call->moveBefore(Good->getIterator());
  B.SetInsertPoint(Bad);
  record({&A, Site, {Zero, Block, Zero, Zero}}, Zero, Twice, Overflow::none(B),
         B);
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
  const std::vector<Access> &All = Variant.Kernel.All;
  for (const Access &A : All)
    if (A.Kind == AccessKind::Free)
      Frees.push_back(A.First);
  OffsetBuilder Offsets(Variant);
  for (auto [Site, A, J] : enumerate(All, Proof.Judgements))
    if (A.Pointer && J.Result > Trusted && J.Result != Verdict::Unchecked)
      plan(A, Site, Offsets);
  CallRedirector Calls(Variant, Offsets);
  restoreHarmlessFlags();

  auto IsSafe = [&](const Instruction &I) { return cannotOverflow(I); };
  OverflowTracer Tracer(Variant, Operations, IsSafe,
                        /*FollowsPhis=*/Trusted == Verdict::Proved &&
                            isKernel(Variant.function()));
  // Checks use earlier results too, so those are merged once all are in place.
  SmallVector<Instruction *> Guarded;
  for (Check &C : Checks)
    Guarded.push_back(branch(C, Tracer));
  for (auto [Site, A] : enumerate(All))
    if (A.Kind == AccessKind::Allocate || A.Kind == AccessKind::Free)
      trackHeap(A, Site);
  Calls.run();
  // Last first, since a copy's second check lies inside its first.
  for (Instruction *End : reverse(Guarded))
    mergeResults(*End->getParent());
}

} // namespace

void insertChecks(KernelVariant &Variant, const KernelProof &Proof,
                  Verdict Trusted, RiskyOperations &Operations) {
  CheckInserter(Variant, Proof, Trusted).run(Operations);
}

} // namespace gpubounds
