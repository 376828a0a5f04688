#include "Instrument/Versioning/ExactCopy.h"
#include "Analysis/Accesses.h"
#include "Analysis/Geometry.h"
#include "Instrument/Backend/Unrolling.h"
#include "Instrument/Versioning/Liveness.h"
#include "Instrument/Versioning/Parting.h"
#include "Instrument/Versioning/SpareArrays.h"
#include "Normalize/DeadCode.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/Statistic.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/Cloning.h"
#include "llvm/Transforms/Utils/Local.h"
#include "llvm/Transforms/Utils/SSAUpdater.h"

using namespace llvm;

#define DEBUG_TYPE "gpubounds-checks"
ALWAYS_ENABLED_STATISTIC(NumExactCopies, "Variants with an exact copy");

namespace gpubounds {
namespace {

constexpr StringLiteral CheckMark = "gpubounds.check",
                        EntryTestMark = "gpubounds.entry_test",
                        OwnMark = "gpubounds.own",
                        ExactCopyName = "__gpubounds_exact";

/// Each check has its own code to hand over what is live there. With a large
/// tile in registers, that takes minutes to compile.
constexpr size_t MostHandedOver = 8192;

bool isByValParameter(const Value *V) {
  return isa<Argument>(V) && cast<Argument>(V)->hasByValAttr();
}

/// Whether it gives the same wherever it is worked out.
bool isInvariant(const Value *V, unsigned Depth = 6) {
  const auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return isa<Constant>(V) || isByValParameter(V);
  if (!Depth || isa<PHINode, AllocaInst, FreezeInst>(I))
    return false;
  const auto *Load = dyn_cast<LoadInst>(I);
  bool IsPure =
      Load ? isa<Argument>(
                 Load->getPointerOperand()->stripInBoundsConstantOffsets())
      : isa<CallBase>(I) ? isFixedRegister(I)
                         : !I->mayReadOrWriteMemory();
  return IsPure && all_of(I->operand_values(), [&](const Value *Operand) {
           return isInvariant(Operand, Depth - 1);
         });
}

/// Else it would be handed over for uses that have no effect.
void removeDeadCode(Function &F) {
  for (BasicBlock &Block : F) {
    for (Instruction &I : Block)
      if (I.getType()->isIntegerTy(1))
        if (Value *Folded = simplifyInstruction(&I, F.getDataLayout()))
          I.replaceAllUsesWith(Folded);
    ConstantFoldTerminator(&Block);
  }
  EliminateUnreachableBlocks(F, nullptr, /*KeepOneInputPHIs=*/true);
  eraseUnneeded(F, IsaPred<LifetimeIntrinsic>);
}

/// A place where a thread goes over to the copy.
struct Exit {
  BranchInst *Check;
  BasicBlock *Inspecting;
  /// What the rest of the kernel needs of all that went before.
  SetVector<Value *> Live{};
  /// What is handed over for that.
  SetVector<Value *> Given{};
  DenseSet<Value *> Seen{};
};

class ExactCopier {
public:
  explicit ExactCopier(Function &Variant)
      : Variant(Variant), DL(Variant.getDataLayout()) {}
  void run();

private:
  /// A generic address of the stack would take registers throughout.
  PointerType *localPointer() const {
    return PointerType::get(Variant.getContext(), NVPTXAS::ADDRESS_SPACE_LOCAL);
  }
  void findLiveValues();
  bool isWorkedOutAgain(Value *V, const Exit &At) const;
  void hand(Value *V, Exit &At);
  void makeCopy();
  Value *takeOver(Value *V, const Exit &At, DenseMap<Value *, Value *> &Known,
                  IRBuilder<> &B);
  void connect(const Exit &At, unsigned Number, SwitchInst &Entry);
  void mergeValues();

  Function &Variant;
  const DataLayout &DL;
  SmallVector<Exit> Exits;
  MapVector<Value *, AllocaInst *> Spares;
  /// What only inspections use, the copy has for itself.
  SmallVector<Instruction *> Scratch;
  SetVector<Value *> Passed;
  AllocaInst *Frame = nullptr;
  Function *Copy = nullptr;
  ValueToValueMapTy Map;
  MapVector<Value *, SmallVector<std::pair<BasicBlock *, Value *>>> TakenOver;
};

void ExactCopier::findLiveValues() {
  DenseMap<BasicBlock *, Exit *> ExitAt;
  for (Exit &At : Exits)
    ExitAt[At.Inspecting] = &At;
  auto Follow = [&](Value &V, BasicBlock *Home) {
    for (BasicBlock *Block : blocksLiveInto(V, *Home))
      if (Exit *At = ExitAt.lookup(Block))
        At->Live.insert(&V);
  };
  for (Argument &Param : Variant.args())
    Follow(Param, &Variant.getEntryBlock());
  auto OnlyInspects = [&](User *U) {
    return ExitAt.contains(cast<Instruction>(U)->getParent());
  };
  for (Instruction &I : instructions(Variant))
    if (isa<AllocaInst>(I) && all_of(I.users(), OnlyInspects))
      Scratch.push_back(&I);
    else
      Follow(I, I.getParent());
}

/// An instruction's operands still have the values that it was made from,
/// wherever it dominates.
bool ExactCopier::isWorkedOutAgain(Value *V, const Exit &At) const {
  auto *I = dyn_cast<Instruction>(V);
  if (!I)
    return false;
  if (isa<SExtInst, ZExtInst>(I))
    return true;
  if (isa<GetElementPtrInst, AddrSpaceCastInst>(I) &&
      (I->getParent() == At.Check->getParent() ||
       Spares.contains(getUnderlyingObject(I, /*MaxLookup=*/0))))
    return true;
  if (!I->hasMetadata(OwnMark) && !isa<PHINode, AllocaInst, FreezeInst>(I) &&
      !I->mayReadOrWriteMemory())
    return true;
  // A product may be fused with a sum that comes later.
  return I->getOpcode() == Instruction::FMul || isInvariant(I);
}

void ExactCopier::hand(Value *V, Exit &At) {
  if (!At.Seen.insert(V).second)
    return;
  if (isWorkedOutAgain(V, At)) {
    for (Value *Operand : cast<User>(V)->operand_values())
      hand(Operand, At);
  } else if (!isa<Constant>(V)) {
    At.Given.insert(V);
    // Its address would take registers throughout, if it were stored.
    if (isByValParameter(V))
      Passed.insert(V);
  }
}

/// It takes the exit's number, the frame, and the pointers that are passed.
void ExactCopier::makeCopy() {
  LLVMContext &Context = Variant.getContext();
  SmallVector<Type *> Params{Type::getInt32Ty(Context), localPointer()};
  for (Value *Pointer : Passed)
    Params.push_back(Pointer->getType());
  Copy = Function::Create(
      FunctionType::get(Type::getVoidTy(Context), Params, false),
      GlobalValue::InternalLinkage, ExactCopyName, Variant.getParent());
  // Each needs a value of its own, until it is merged.
  SmallVector<Instruction *> StandIns;
  for (Argument &Param : Variant.args())
    Map[&Param] = StandIns.emplace_back(
        new FreezeInst(PoisonValue::get(Param.getType())));
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Variant, Map,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  for (Instruction *StandIn : StandIns)
    StandIn->insertBefore(Copy->front().begin());
  Copy->setCallingConv(CallingConv::C);
  Copy->setLinkage(GlobalValue::InternalLinkage);
  AttrBuilder Kept(Context);
  for (Attribute A : Variant.getAttributes().getFnAttrs())
    if (A.isStringAttribute() ? !A.getKindAsString().starts_with("nvvm.")
                              : A.hasAttribute(Attribute::Convergent) ||
                                    A.hasAttribute(Attribute::NoUnwind))
      Kept.addAttribute(A);
  Kept.addAttribute(Attribute::NoInline).addAttribute(Attribute::Cold);
  Copy->setAttributes(
      AttributeList::get(Context, AttributeList::FunctionIndex, Kept));
  for (Instruction &I : make_early_inc_range(instructions(*Copy)))
    if (I.isLifetimeStartOrEnd())
      I.eraseFromParent();
    else if (I.hasMetadata(LLVMContext::MD_loop))
      markAsCold(I);
}

Value *ExactCopier::takeOver(Value *V, const Exit &At,
                             DenseMap<Value *, Value *> &Known,
                             IRBuilder<> &B) {
  if (Value *Found = isa<Constant>(V) ? V : Known.lookup(V))
    return Found;
  Instruction *Again = cast<Instruction>(Map[V])->clone();
  for (auto [Own, Operand] : zip(Again->operands(), cast<User>(V)->operands()))
    Own.set(takeOver(Operand, At, Known, B));
  Again->insertInto(B.GetInsertBlock(), B.GetInsertPoint());
  return Known[V] = Again;
}

void ExactCopier::connect(const Exit &At, unsigned Number, SwitchInst &Entry) {
  LLVMContext &Context = Variant.getContext();
  IRBuilder<> Out(BasicBlock::Create(Context, "", &Variant)),
      In(BasicBlock::Create(Context, "", Copy));
  if (DISubprogram *Scope = Variant.getSubprogram())
    Out.SetCurrentDebugLocation(DILocation::get(Context, 0, 0, Scope));
  SmallVector<Value *> Arguments{
      Out.getInt32(Number), Out.CreateAddrSpaceCast(Frame, localPointer())};
  DenseMap<Value *, Value *> Known;
  for (Value *Pointer : Passed) {
    bool IsGiven = At.Given.contains(Pointer);
    if (IsGiven)
      Known[Pointer] = Copy->getArg(Arguments.size());
    Arguments.push_back(IsGiven ? Pointer
                                : PoisonValue::get(Pointer->getType()));
  }
  uint64_t Offset = 0;
  for (Value *V : At.Given) {
    if (Known.contains(V))
      continue;
    AllocaInst *Spare = Spares.lookup(V);
    if (Spare)
      fillSpare(*Spare, *V, Out);
    Align Alignment = DL.getABITypeAlign(V->getType());
    Frame->setAlignment(std::max(Frame->getAlign(), Alignment));
    Offset = alignTo(Offset, Alignment);
    Value *Stored = Spare ? Spare : V;
    if (isa<AllocaInst>(V))
      Stored = Out.CreateAddrSpaceCast(Stored, localPointer());
    Out.CreateStore(Stored,
                    Out.CreateInBoundsPtrAdd(Frame, Out.getInt64(Offset)));
    Value *Loaded = In.CreateLoad(
        Stored->getType(),
        In.CreateInBoundsPtrAdd(Copy->getArg(1), In.getInt64(Offset)));
    Known[V] = In.CreateAddrSpaceCast(Loaded, V->getType());
    Offset += DL.getTypeAllocSize(V->getType());
  }
  if (Offset > *Frame->getAllocationSize(DL))
    Frame->setAllocatedType(ArrayType::get(Out.getInt8Ty(), Offset));
  Out.CreateCall(Copy, Arguments);
  // ptxas waits for a thread that returns, wherever branches meet.
  Out.CreateIntrinsic(Intrinsic::nvvm_exit, {});
  Out.CreateUnreachable();
  At.Check->setSuccessor(0, Out.GetInsertBlock());

  for (Value *V : At.Live)
    TakenOver[Map[V]].emplace_back(In.GetInsertBlock(),
                                   takeOver(V, At, Known, In));
  In.CreateBr(cast<BasicBlock>(Map[At.Inspecting]));
  if (Number)
    Entry.addCase(In.getInt32(Number), In.GetInsertBlock());
  else
    Entry.setDefaultDest(In.GetInsertBlock());
}

/// A use in the copy takes its value from whichever definition ran last.
void ExactCopier::mergeValues() {
  for (auto &[V, Others] : TakenOver) {
    BasicBlock *Home = cast<Instruction>(V)->getParent();
    SSAUpdater Merged;
    Merged.Initialize(V->getType(), "");
    Merged.AddAvailableValue(Home, V);
    for (auto [Block, Other] : Others)
      Merged.AddAvailableValue(Block, Other);
    for (Use *U : to_vector(make_pointer_range(V->uses())))
      if (auto *By = cast<Instruction>(U->getUser());
          isa<PHINode>(By) || By->getParent() != Home)
        Merged.RewriteUse(*U);
  }
}

void ExactCopier::run() {
  removeDeadCode(Variant);
  for (BasicBlock &Block : Variant)
    if (auto *Check = dyn_cast<BranchInst>(Block.getTerminator());
        Check && Check->isConditional() && Check->hasMetadata(CheckMark))
      Exits.push_back({Check, Check->getSuccessor(0)});
  if (Exits.empty())
    return;
  for (Exit &At : Exits)
    if (!At.Inspecting->getSinglePredecessor())
      At.Inspecting = SplitEdge(At.Check->getParent(), At.Inspecting);
  // A clean copy writes to none, so none has to be copied for its address.
  for (Argument &Param : Variant.args())
    if (Param.hasByValAttr())
      Param.addAttr(Attribute::get(Variant.getContext(), "nvvm.grid_constant"));
  Spares = addSpareArrays(Variant);
  findLiveValues();
  for (Exit &At : Exits)
    for (Value *V : At.Live)
      hand(V, At);
  makeCopy();
  IRBuilder<> B(&Variant.getEntryBlock().front());
  Frame = B.CreateAlloca(B.getInt8Ty());
  BasicBlock *First = &Copy->front();
  B.SetInsertPoint(BasicBlock::Create(B.getContext(), "", Copy, First));
  B.SetCurrentDebugLocation({});
  SwitchInst *Entry = B.CreateSwitch(Copy->getArg(0), First);
  for (Instruction *Words : Scratch)
    cast<Instruction>(Map[Words])->moveBefore(Entry->getIterator());
  for (auto [Number, At] : enumerate(Exits))
    connect(At, Number, *Entry);
  mergeValues();
  for (BasicBlock &Block : *Copy)
    if (auto *Test = dyn_cast<BranchInst>(Block.getTerminator());
        Test && Test->isConditional() && Test->hasMetadata(EntryTestMark))
      Test->setCondition(B.getTrue());
  removeDeadCode(*Copy);
  EliminateUnreachableBlocks(Variant);
  ++NumExactCopies;
}

} // namespace

bool suitsExactCopy(const KernelAccesses &Kernel, ArrayRef<unsigned> Sites) {
  auto Checked =
      map_to_vector(Sites, [&](unsigned Site) -> const Instruction * {
        return Kernel.All[Site].First;
      });
  // With lookups, their bounds take more registers than the inspections save.
  return threadsMayPart(Kernel.Clean) && canSpareArrays(Kernel.Clean) &&
         none_of(Kernel.Pointers.objects(),
                 [](const Object &O) {
                   return O.Kind == ObjectKind::Loaded ||
                          O.Kind == ObjectKind::Heap;
                 }) &&
         countLiveValues(Kernel.Clean, Checked) <= MostHandedOver;
}

void markAsCheck(BranchInst &Branch, bool IsCheck) {
  Branch.setMetadata(CheckMark,
                     IsCheck ? MDNode::get(Branch.getContext(), {}) : nullptr);
}

void markAsEntryTest(BranchInst &Branch) {
  Branch.setMetadata(EntryTestMark, MDNode::get(Branch.getContext(), {}));
}

void markOwnCode(Function &Variant) {
  for (Instruction &I : instructions(Variant))
    I.setMetadata(OwnMark, MDNode::get(I.getContext(), {}));
}

void moveInspectionsToExactCopy(Function &Variant) {
  ExactCopier(Variant).run();
}

Function *exactCopyOf(Function &Variant) {
  for (Instruction &I : instructions(Variant))
    if (auto *Call = dyn_cast<CallInst>(&I);
        Call && Call->getCalledOperand()->getName().starts_with(ExactCopyName))
      return Call->getCalledFunction();
  return nullptr;
}

} // namespace gpubounds
