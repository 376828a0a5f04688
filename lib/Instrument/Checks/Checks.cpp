#include "Instrument/Checks/Checks.h"
#include "Analysis/Bounds.h"
#include "Analysis/Deciding.h"
#include "Analysis/Indexing.h"
#include "Instrument/Calls.h"
#include "Instrument/Checks/BranchlessChecks.h"
#include "Instrument/Checks/RecentMaps.h"
#include "Instrument/Versioning/ExactCopy.h"
#include "Instrument/Versioning/FastPaths.h"
#include "Instrument/Weights.h"
#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

#define DEBUG_TYPE "gpubounds-checks"
ALWAYS_ENABLED_STATISTIC(NumChecks, "Checks in variants");
ALWAYS_ENABLED_STATISTIC(NumBranchless, "Checks without a branch");
ALWAYS_ENABLED_STATISTIC(NumFastCopies,
                         "Fast copies of loops and of runs of accesses");

namespace gpubounds {
namespace {

/// Beyond this many checks, the time to compile them matters more than tracing
/// overflows and fast paths do.
constexpr size_t MostPolished = 256;
/// Beyond this many, it matters more than any speed on the GPU.
constexpr size_t MostBranches = 768;

struct Planned {
  const Access *Checked;
  unsigned Site;
  Position Where;
  bool MayBeFreed = false;
  /// For a tensor, an i1 in place of its predicate.
  Value *IsTested = nullptr;
  /// Once its tests are in place.
  AccessBounds<Value *> Bounds{};
  /// Its test of an offset in a buffer, if it has one.
  ICmpInst *OffsetTest = nullptr;
};

/// The algebra for one access's bounds, as code. Offsets are from the start of
/// the object, so no window has anything before its own start.
struct OffsetsOnGpu {
  KernelVariant &Variant;
  OffsetBuilder &Offsets;
  IRBuilder<> &B;
  Value *ObjectBytes;

  Value *constant(uint64_t Number) { return B.getInt64(Number); }
  Value *sub(Value *Left, Value *Right) {
    return Right == constant(0) ? Left : B.CreateSub(Left, Right);
  }
  Value *read(Value *V, bool IsSigned) {
    return B.CreateIntCast(Variant(V), B.getInt64Ty(), IsSigned);
  }
  Window<Value *> objectWindow(const Access &) {
    return {constant(0), constant(0), ObjectBytes};
  }
  Value *offsetOf(const Access &, Value *Pointer) {
    return Offsets.positionOf(Pointer).Offset;
  }
};

class CheckInserter {
public:
  CheckInserter(KernelVariant &Variant, const KernelProof &Proof,
                ArrayRef<Object> Objects, Verdict Trusted,
                InspectionTable &Table)
      : Variant(Variant), Proof(Proof), Trusted(Trusted), Cold(Variant, Table),
        Objects(Objects) {}

  void run(RiskyOperations &Operations, FunctionAnalysisManager &FAM);

private:
  bool cannotOverflow(const Instruction &I) const;
  void restoreHarmlessFlags();
  bool anyOrigin(const Planned &C, function_ref<bool(ObjectKind)> Is) const;
  void plan(const Access &A, unsigned Site, OffsetBuilder &Offsets,
            RecentMaps &Maps);
  Value *failure(const Planned &C, const Check &G, IRBuilder<> &B);
  const Object *onlyBufferOf(const Access &A) const;
  Value *offsetByAddress(const Planned &C, IRBuilder<> &B);
  bool mayBeMisaligned(const Planned &C) const;
  bool hasOwnAddress(const Planned &C) const;
  Value *misalignmentOf(const Planned &C, OffsetBuilder &Offsets,
                        IRBuilder<> &B);
  Value *sumOf(ArrayRef<ElementIndex::Term> Terms,
               function_ref<void(Value *, Value *)> FailsIfAtLeast,
               IRBuilder<> &B);
  Check addTests(Planned &C, OffsetBuilder &Offsets);
  bool isDeferred(const Planned &C) const;
  Inspection describe(const Planned &C, OverflowTracer &Tracer, IRBuilder<> &B);
  void releaseWaiters(const Access &A, IRBuilder<> &B);
  Instruction *branch(const Planned &C, Check &G, OverflowTracer &Tracer);
  void trackHeap(const Access &A, unsigned Site);
  void mergeResults(BasicBlock &Allowed);

  KernelVariant &Variant;
  const KernelProof &Proof;
  Verdict Trusted;
  SlowPath Cold;
  ArrayRef<Object> Objects;
  /// Whether it is a kernel that is optimised for speed.
  bool IsTuned = false;
  SmallVector<Planned> Plans;
  SmallVector<Instruction *> Frees;
};

bool CheckInserter::cannotOverflow(const Instruction &I) const {
  return Proof.NoOverflow.lookup_or(&I, Verdict::Checked) <= Trusted;
}

/// The optimiser may assume that nothing overflows, except where that could
/// let a bad access past its check.
void CheckInserter::restoreHarmlessFlags() {
  auto Deciding = decidingInstructions(
      Variant.Kernel,
      map_to_vector(Plans, [](Planned &C) { return C.Checked; }));
  for (Instruction &I : instructions(Variant.Kernel.Clean))
    if (!Deciding.contains(&I) || cannotOverflow(I))
      restoreFlags(*cast<Instruction>(Variant(&I)));
}

bool CheckInserter::anyOrigin(const Planned &C,
                              function_ref<bool(ObjectKind)> Is) const {
  return any_of(C.Checked->From.Objects, [&](unsigned Index) {
    return Is(Variant.Kernel.Pointers.objects()[Index].Kind);
  });
}

void CheckInserter::plan(const Access &A, unsigned Site, OffsetBuilder &Offsets,
                         RecentMaps &Maps) {
  Planned C{&A, Site, Offsets.positionOf(A.Pointer)};
  C.MayBeFreed =
      anyOrigin(C, [](ObjectKind K) { return K == ObjectKind::Heap; }) &&
      any_of(Frees, [&](Instruction *Free) {
        return isPotentiallyReachable(Free, A.First);
      });
  if (A.Hull)
    C.IsTested = Maps.needsTest(A, Offsets);
  Plans.push_back(std::move(C));
}

/// The number of offsets at which an access fits, which no thread changes.
Value *roomFor(Value *Length, Value *Bytes, IRBuilder<> &B) {
  return B.CreateBinaryIntrinsic(Intrinsic::usub_sat, Bytes,
                                 B.CreateSub(Length, B.getInt64(1)));
}

const Object *CheckInserter::onlyBufferOf(const Access &A) const {
  return A.From.Objects.size() == 1 &&
                 Objects[A.From.Objects[0]].Kind == ObjectKind::Buffer
             ? &Objects[A.From.Objects[0]]
             : nullptr;
}

/// The kernel has the address anyway. A sum of offsets beside it would take
/// registers for each pointer that is kept.
Value *CheckInserter::offsetByAddress(const Planned &C, IRBuilder<> &B) {
  return B.CreateSub(
      B.CreatePtrToInt(Variant(C.Checked->Pointer), B.getInt64Ty()),
      C.Where.Start);
}

bool CheckInserter::mayBeMisaligned(const Planned &C) const {
  return C.Checked->Alignment > 1 &&
         (!Proof.Judgements[C.Site].IsAlignedWithRoot ||
          anyOrigin(C, std::not_fn(isLaidOut)));
}

/// Otherwise a sum gives the address. That leaves the pointer uncaptured, which
/// read-only loads need.
bool CheckInserter::hasOwnAddress(const Planned &C) const {
  return anyOrigin(C, [](ObjectKind K) {
    return isLaidOut(K) || K == ObjectKind::Argument;
  });
}

/// The earlier the pointer that it takes, the fewer times it is worked out.
Value *CheckInserter::misalignmentOf(const Planned &C, OffsetBuilder &Offsets,
                                     IRBuilder<> &B) {
  const Access &A = *C.Checked;
  Value *Base = alignedBaseOf(A, Variant.Kernel.Pointers), *Address;
  if (hasOwnAddress(C)) {
    Address = B.CreatePtrToInt(Variant(Base), B.getInt64Ty());
  } else {
    bool IsAsBuffer =
        Proof.Judgements[C.Site].IsAlignedWithRoot &&
        A.From.Objects.size() == 1 &&
        anyOrigin(C, [](ObjectKind K) { return K == ObjectKind::Buffer; });
    Position Where = IsAsBuffer ? Variant.entryOf(A.From.Objects[0])
                                : Offsets.positionOf(Base);
    Address = B.CreateAdd(Where.Start, Where.Offset);
  }
  return B.CreateAnd(Address, A.Alignment - 1);
}

bool isLookedUp(ObjectKind K) {
  return K == ObjectKind::Loaded || K == ObjectKind::Argument;
}

/// Then its tests must be exact.
bool CheckInserter::isDeferred(const Planned &C) const {
  return Plans.size() > MostBranches && BranchlessChecks::canTake(*C.Checked) &&
         !anyOrigin(C, isLookedUp) && !C.Checked->Rank;
}

/// No sum wraps to a good index while those before it are not negative.
Value *CheckInserter::sumOf(ArrayRef<ElementIndex::Term> Terms,
                            function_ref<void(Value *, Value *)> FailsIfAtLeast,
                            IRBuilder<> &B) {
  Value *Sum = nullptr;
  for (auto [Index, IsSigned] : Terms) {
    Value *Term = B.CreateIntCast(Variant(Index), B.getInt32Ty(), IsSigned);
    Value *TopBit = B.getInt32(1u << 31);
    if (Sum)
      FailsIfAtLeast(Sum, TopBit);
    if (Sum && !IsSigned)
      FailsIfAtLeast(Term, TopBit);
    Sum = Sum ? B.CreateAdd(Sum, Term) : Term;
  }
  return Sum;
}

Value *clusterBlocks(IRBuilder<> &B) {
  return B.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_cluster_nctarank, {});
}

/// Adds the cheapest tests that every bad access fails.
Check CheckInserter::addTests(Planned &C, OffsetBuilder &Offsets) {
  const Access &A = *C.Checked;
  Check G{cast<Instruction>(Variant(A.First)),
          cast<Instruction>(Variant(A.Last))};
  G.Object = A.From.Objects.empty() ? 0 : A.From.Objects[0];
  IRBuilder<> B(G.First);
  auto FailsIfAtLeast = [&](Value *Index, Value *Limit) {
    G.FailConditions.push_back(
        B.Insert(new ICmpInst(ICmpInst::ICMP_UGE, Index, Limit)));
  };
  if (C.MayBeFreed)
    C.Where.ObjectBytes =
        B.CreateSelect(callHelper(B, "is_freed", B.getInt1Ty(),
                                  {Variant.table(), C.Where.Start}),
                       B.getInt64(0), C.Where.ObjectBytes);

  OffsetsOnGpu Numbers{Variant, Offsets, B, C.Where.ObjectBytes};
  C.Bounds = boundsOf(A, Numbers);
  const auto &[Offset, Length, Windows] = C.Bounds;
  std::optional<ElementIndex> Element =
      isDeferred(C) ? std::nullopt
                    : elementIndexOf(A, Variant.Kernel.Pointers, Objects);
  const Object *Buffer = onlyBufferOf(A);
  bool HasOwnRoom =
      Buffer && !isDeferred(C) && A.fixedLength() == Buffer->LongestAccess;
  if (Element)
    FailsIfAtLeast(
        sumOf(Element->Terms, FailsIfAtLeast, B),
        Element->Count
            ? B.getInt32(*Element->Count)
            : B.CreateUDiv(B.CreateTrunc(Variant.elementsOf(Element->Buffer),
                                         B.getInt32Ty()),
                           B.getInt32(Element->Elements)));
  else
    FailsIfAtLeast(Offset, HasOwnRoom ? Variant.roomOf(A.From.Objects[0])
                                      : roomFor(Length, Windows[0].After, B));
  if (!Element && Buffer && IsTuned &&
      A.Pointer->getType()->getPointerAddressSpace() <=
          NVPTXAS::ADDRESS_SPACE_GLOBAL)
    C.OffsetTest = G.FailConditions[0];
  for (const Window<Value *> &Part : drop_begin(Windows))
    FailsIfAtLeast(distanceFrom(Part.Start, Offset, B),
                   roomFor(Length, Part.After, B));
  bool IsAlignmentInLimit = Buffer && (Element || HasOwnRoom) &&
                            Proof.Judgements[C.Site].IsAlignedWithRoot &&
                            A.Alignment <= Buffer->LeastAlignment;
  if (mayBeMisaligned(C) && !IsAlignmentInLimit)
    FailsIfAtLeast(misalignmentOf(C, Offsets, B), B.getInt64(1));
  if (A.IsLengthAligned && A.fixedLength().value_or(1) % A.Alignment)
    FailsIfAtLeast(B.CreateAnd(Length, A.Alignment - 1), B.getInt64(1));
  if (A.Rank)
    FailsIfAtLeast(Variant(A.Rank), clusterBlocks(B));
  return G;
}

Value *CheckInserter::failure(const Planned &C, const Check &G,
                              IRBuilder<> &B) {
  Value *Fails = B.CreateOr(to_vector_of<Value *>(G.FailConditions));
  if (C.IsTested)
    return B.CreateLogicalAnd(C.IsTested, Fails);
  Value *IsMade = C.Checked->Predicate;
  return IsMade ? B.CreateLogicalAnd(Variant(IsMade), Fails) : Fails;
}

Inspection CheckInserter::describe(const Planned &C, OverflowTracer &Tracer,
                                   IRBuilder<> &B) {
  const Access &A = *C.Checked;
  Inspection I{C.Site, C.Where, C.Bounds.Length};
  if (C.OffsetTest)
    I.Where.Offset = offsetByAddress(C, B);
  if (mayBeMisaligned(C)) {
    I.Alignment = A.Alignment;
    if (hasOwnAddress(C))
      I.Address = B.CreatePtrToInt(Variant(A.Pointer), B.getInt64Ty());
  }
  for (const Window<Value *> &Part : drop_begin(C.Bounds.Windows))
    I.Members.emplace_back(Part.Start, Part.After);
  if (A.Rank)
    I.Rank = Variant(A.Rank), I.ClusterBlocks = clusterBlocks(B);
  I.LengthUnit = A.IsLengthAligned ? A.Alignment : 0;
  if (Plans.size() <= MostPolished)
    I.Steps = Tracer.stepsTo(A.Pointer);
  return I;
}

/// Adds what keeps other threads from waiting for \p A, if it is skipped.
void CheckInserter::releaseWaiters(const Access &A, IRBuilder<> &B) {
  auto Emit = [&](StringRef Text, StringRef Constraints,
                  ArrayRef<Value *> Operands) {
    SmallVector<Type *> Types(Operands.size(), B.getInt32Ty());
    B.CreateCall(InlineAsm::get(FunctionType::get(B.getVoidTy(), Types, false),
                                Text, Constraints, /*hasSideEffects=*/true),
                 Operands);
  };
  if (A.IfBad == Sequel::Trap)
    Emit("trap;", "~{memory}", {});
  else
    Emit("mbarrier.complete_tx.relaxed.cluster.shared::cluster.b64 [$0], $1;",
         "r,r,~{memory}", {Variant(A.Barrier), Variant(A.Signalled)});
}

/// Branches before the access, and gives the end of the path on which it is
/// made. That is null if it is always made.
Instruction *CheckInserter::branch(const Planned &C, Check &G,
                                   OverflowTracer &Tracer) {
  IRBuilder<> B(G.First);
  BasicBlock *Head = G.First->getParent();
  Value *Fails = failure(C, G, B);
  Instruction *Bad, *Good;
  Sequel IfBad = C.Checked->IfBad;
  if (C.Checked->IsWarpWide || IfBad == Sequel::Make) {
    Instruction *Look = SplitBlockAndInsertIfThen(Fails, G.First, false,
                                                  unlikely(B.getContext()));
    B.SetInsertPoint(Look);
    Value *IsBad = Cold.inspect(Cold.enter(describe(C, Tracer, B), B), B);
    if (IfBad == Sequel::Make)
      return nullptr;
    B.SetInsertPoint(G.First);
    PHINode *IsSkipped = B.CreatePHI(B.getInt1Ty(), 2);
    IsSkipped->addIncoming(B.getFalse(), Head);
    IsSkipped->addIncoming(IsBad, Look->getParent());
    SplitBlockAndInsertIfThenElse(
        B.CreateIntrinsic(Intrinsic::nvvm_vote_any_sync,
                          {B.getInt32(-1), IsSkipped}),
        G.First, &Bad, &Good, unlikely(B.getContext()));
  } else {
    SplitBlockAndInsertIfThenElse(Fails, G.First, &Bad, &Good,
                                  unlikely(B.getContext()));
    G.Branch = cast<BranchInst>(Head->getTerminator());
    markAsCheck(*G.Branch);
    B.SetInsertPoint(Bad);
    Value *IsBad = Cold.inspect(Cold.enter(describe(C, Tracer, B), B), B);
    BasicBlock *Inspecting = Bad->getParent();
    if (IfBad != Sequel::Skip)
      Inspecting->splitBasicBlock(Bad);
    Instruction *End = Inspecting->getTerminator();
    ReplaceInstWithInst(End, BranchInst::Create(End->getSuccessor(0),
                                                Good->getParent(), IsBad));
  }
  if (IfBad != Sequel::Skip) {
    B.SetInsertPoint(Bad);
    releaseWaiters(*C.Checked, B);
  }
  BasicBlock *Allowed = Good->getParent();
  Allowed->splice(Allowed->begin(), G.First->getParent(),
                  G.First->getIterator(), std::next(G.Last->getIterator()));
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
  Value *IsTwice =
      callHelper(B, "note_free", B.getInt1Ty(), {Variant.table(), Block});
  Instruction *Bad, *Good;
  SplitBlockAndInsertIfThenElse(IsTwice, Call, &Bad, &Good,
                                unlikely(B.getContext()));
  Call->moveBefore(Good->getIterator());
  B.SetInsertPoint(Bad);
  Inspection I{Site, {Zero, Block, Zero, Zero}, Zero, abi::Failure::DoubleFree};
  Value *IsSkipped = Cold.inspect(Cold.enter(I, B), B);
  ReplaceInstWithInst(Bad, BranchInst::Create(Bad->getSuccessor(0),
                                              Good->getParent(), IsSkipped));
}

/// Spreads \p Zero, an integer, over a value of any type.
Value *zeroOfType(Type *T, Value *Zero, IRBuilder<> &B) {
  if (auto *Vector = dyn_cast<FixedVectorType>(T))
    return B.CreateVectorSplat(Vector->getNumElements(),
                               zeroOfType(Vector->getElementType(), Zero, B));
  if (T->isAggregateType()) {
    Value *All = Constant::getNullValue(T);
    for (unsigned I = 0; Type *Part = ExtractValueInst::getIndexedType(T, I);
         ++I)
      All = B.CreateInsertValue(All, zeroOfType(Part, Zero, B), I);
    return All;
  }
  if (T->isPointerTy())
    return B.CreateIntToPtr(Zero, T);
  return B.CreateBitCast(
      B.CreateZExtOrTrunc(Zero, B.getIntNTy(T->getScalarSizeInBits())), T);
}

/// Gives zero for whatever \p Allowed computes, when it is skipped.
void CheckInserter::mergeResults(BasicBlock &Allowed) {
  BasicBlock *Rest = Allowed.getSingleSuccessor();
  for (Instruction &I : Allowed) {
    if (!I.isUsedOutsideOfBlock(&Allowed))
      continue;
    auto *Result = PHINode::Create(I.getType(), 2, "", Rest->begin());
    I.replaceUsesOutsideBlock(Result, &Allowed);
    for (BasicBlock *From : predecessors(Rest)) {
      IRBuilder<> B(From->getTerminator());
      // If the optimiser saw a zero reach a division or a call, it would delete
      // the check. It cannot know that no address has its top bit set.
      auto HiddenZero = [&] {
        Value *Address = B.CreatePtrToInt(Variant.extras(), B.getInt64Ty());
        return zeroOfType(I.getType(), B.CreateAShr(Address, 63), B);
      };
      Result->addIncoming(From == &Allowed ? &I : HiddenZero(), From);
    }
  }
}

void CheckInserter::run(RiskyOperations &Operations,
                        FunctionAnalysisManager &FAM) {
  const std::vector<Access> &All = Variant.Kernel.All;
  for (const Access &A : All)
    if (A.Kind == AccessKind::Free)
      Frees.push_back(A.First);
  SmallVector<unsigned> Sites;
  for (auto [Site, A, J] : enumerate(All, Proof.Judgements))
    if (A.Pointer && J.Result > Trusted && J.Result != Verdict::Unchecked)
      Sites.push_back(Site);
  bool IsPolished =
      !Variant.function().hasOptNone() && Sites.size() <= MostPolished;
  IsTuned = IsPolished && isKernel(Variant.function());
  bool HasExactCopy = IsTuned && suitsExactCopy(Variant.Kernel, Sites);
  if (HasExactCopy)
    markOwnCode(Variant.function());
  OffsetBuilder Offsets(Variant);
  RecentMaps Maps(Variant);
  for (unsigned Site : Sites)
    plan(All[Site], Site, Offsets, Maps);
  Maps.finish();
  CallRedirector Calls(Variant, Offsets);
  restoreHarmlessFlags();
  std::vector<Check> Checks;
  for (Planned &C : Plans)
    Checks.push_back(addTests(C, Offsets));
  std::vector<FastPath> Paths;
  if (IsPolished)
    Paths = planFastPaths(Variant.function(), Checks, HasExactCopy, FAM);
  // Only ranges needed the sums.
  for (Planned &C : Plans)
    if (C.OffsetTest) {
      IRBuilder<> B(C.OffsetTest);
      C.OffsetTest->setOperand(0, offsetByAddress(C, B));
    }

  auto IsSafe = [&](const Instruction &I) { return cannotOverflow(I); };
  OverflowTracer Tracer(Variant, Operations, IsSafe,
                        /*FollowsPhis=*/Trusted == Verdict::Proved &&
                            isKernel(Variant.function()));
  // Checks use earlier results too, so those are merged once all are in place.
  SmallVector<Instruction *> Guarded;
  std::optional<BranchlessChecks> Later;
  for (auto [C, G] : zip(Plans, Checks)) {
    if (!isDeferred(C)) {
      if (Instruction *End = branch(C, G, Tracer))
        Guarded.push_back(End);
      continue;
    }
    if (!Later)
      Later.emplace(Variant, Cold);
    IRBuilder<> B(G.First);
    Value *IsBad = failure(C, G, B);
    ++NumBranchless;
    Later->add(*G.First, *G.Last, IsBad, describe(C, Tracer, B), B);
  }
  for (auto [Site, A] : enumerate(All))
    if (A.Kind == AccessKind::Allocate || A.Kind == AccessKind::Free)
      trackHeap(A, Site);
  Calls.run();
  // Last first, since a copy's second check lies inside its first.
  for (Instruction *End : reverse(Guarded))
    mergeResults(*End->getParent());
  // The tests of all fast copies are in place, and so they are whole only
  // together.
  for (const FastPath &Path : Paths)
    addFastCopy(Path);
  if (Later)
    Later->finish();
  Cold.closeLogAtTraps();
  verifyAfter("checks", Variant.function());
  if (HasExactCopy) {
    moveInspectionsToExactCopy(Variant.function());
    verifyAfter("the exact copy", Variant.function());
  }
  NumChecks += Checks.size(), NumFastCopies += Paths.size();
}

} // namespace

void insertChecks(KernelVariant &Variant, const KernelProof &Proof,
                  ArrayRef<Object> Objects, Verdict Trusted,
                  RiskyOperations &Operations, InspectionTable &Table,
                  FunctionAnalysisManager &FAM) {
  CheckInserter(Variant, Proof, Objects, Trusted, Table).run(Operations, FAM);
}

} // namespace gpubounds
