#include "Instrument/Versioning/SpareArrays.h"
#include "Analysis/Addresses.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/InstructionSimplify.h"
#include "llvm/Analysis/Utils/Local.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr StringLiteral SpareMark = "gpubounds.spare",
                        Unset = "__gpubounds_unset";

/// The pointers into a local array, and what becomes of them.
class Pointers {
public:
  explicit Pointers(AllocaInst &Array);
  /// Has each phi and select choose among offsets.
  void mergeOffsets();

  /// It is in memory whatever is done.
  bool IsInMemory = false;
  /// Its address is used for more than accesses and comparisons.
  bool IsLost = false;

private:
  Value *offsetOf(Value *Pointer);

  AllocaInst &Array;
  SetVector<Value *> All; ///< Each after one that it is made from.
  DenseMap<Value *, Value *> Offsets;
};

Pointers::Pointers(AllocaInst &Array) : Array(Array) {
  constexpr uint64_t MostInRegisters = 1024;
  constexpr size_t MostToRewrite = 2000;
  IsInMemory =
      *Array.getAllocationSize(Array.getDataLayout()) > MostInRegisters;
  All.insert(&Array);
  for (size_t Next = 0; Next < All.size(); ++Next)
    for (Use &U : All[Next]->uses())
      if (User *By = U.getUser();
          isa<GetElementPtrInst, AddrSpaceCastInst, PHINode, SelectInst>(By))
        All.insert(By);
      else if (isa<CallBase>(By) && !isa<MemIntrinsic, LifetimeIntrinsic>(By))
        IsInMemory = true;
      else
        IsLost |= !isa<LoadInst, CallBase, ICmpInst>(By) &&
                  !(isa<StoreInst>(By) && U.getOperandNo() == 1);
  for (Value *V : All)
    IsLost |= !V->getType()->isPointerTy() ||
              (isa<PHINode, SelectInst>(V) &&
               (All.size() > MostToRewrite || V->getType() != Array.getType() ||
                !all_of(mergedValues(V),
                        [&](Value *From) { return All.contains(From); })));
}

Value *Pointers::offsetOf(Value *Pointer) {
  if (Value *Known = Offsets.lookup(Pointer))
    return Known;
  auto *Step = cast<Instruction>(Pointer);
  IRBuilder<> B(Step);
  Value *Offset = nullptr;
  if (auto *Select = dyn_cast<SelectInst>(Step)) {
    Value *Then = offsetOf(Select->getTrueValue());
    Offset = B.CreateSelect(Select->getCondition(), Then,
                            offsetOf(Select->getFalseValue()));
  } else {
    Offset = offsetOf(Step->getOperand(0));
    if (isa<GetElementPtrInst>(Step))
      Offset = B.CreateAdd(
          Offset, B.CreateSExt(emitGEPOffset(&B, Step->getDataLayout(), Step,
                                             /*NoAssumptions=*/true),
                               B.getInt64Ty()));
  }
  return Offsets[Pointer] = Offset;
}

void Pointers::mergeOffsets() {
  auto Merges = to_vector(make_filter_range(All, IsaPred<PHINode, SelectInst>));
  Type *Int = Type::getInt64Ty(Array.getContext());
  Offsets[&Array] = ConstantInt::get(Int, 0);
  for (Value *V : Merges)
    if (auto *Phi = dyn_cast<PHINode>(V))
      Offsets[V] = PHINode::Create(Int, 2, "", Phi->getIterator());
  for (Value *V : Merges) {
    Value *Own = offsetOf(V);
    if (auto *Phi = dyn_cast<PHINode>(V))
      for (auto [From, Block] : zip(Phi->incoming_values(), Phi->blocks()))
        cast<PHINode>(Own)->addIncoming(offsetOf(From), Block);
  }
  for (Value *V : Merges) {
    auto *Merge = cast<Instruction>(V);
    IRBuilder<> B(&**Merge->getInsertionPointAfterDef());
    Merge->replaceAllUsesWith(B.CreatePtrAdd(&Array, Offsets[V]));
    Merge->eraseFromParent();
  }
}

/// Else what an earlier round left in it would stay in registers, to be copied
/// to the spare. The optimiser would drop a fill with undef too early.
void unsetAtStart(AllocaInst &Array) {
  for (User *U : to_vector(Array.users())) {
    auto *Start = dyn_cast<LifetimeIntrinsic>(U);
    if (!Start || Start->getIntrinsicID() != Intrinsic::lifetime_start)
      continue;
    IRBuilder<> B(Start->getNextNode());
    CallInst *Byte = B.CreateCall(
        Array.getModule()->getOrInsertFunction(Unset, B.getInt8Ty()));
    Byte->setDoesNotAccessMemory(), Byte->setDoesNotThrow();
    Byte->addFnAttr(Attribute::WillReturn);
    B.CreateMemSet(&Array, Byte,
                   *Array.getAllocationSize(Array.getDataLayout()),
                   Array.getAlign());
  }
}

} // namespace

bool canSpareArrays(Function &Clean) {
  return all_of(Clean.getEntryBlock(), [](Instruction &I) {
    if (!isa<AllocaInst>(I))
      return true;
    Pointers Into(cast<AllocaInst>(I));
    return Into.IsInMemory || !Into.IsLost;
  });
}

MapVector<Value *, AllocaInst *> addSpareArrays(Function &Variant) {
  MapVector<Value *, AllocaInst *> Spares;
  for (Instruction &I : Variant.getEntryBlock())
    if (isa<AllocaInst>(I))
      Spares[&I] = nullptr;
  for (auto &[V, Spare] : Spares) {
    auto *Array = cast<AllocaInst>(V);
    if (Pointers Into(*Array); !Into.IsInMemory && !Into.IsLost) {
      Into.mergeOffsets();
      unsetAtStart(*Array);
      Spare = cast<AllocaInst>(Array->clone());
      Spare->insertAfter(Array->getIterator());
    }
  }
  Spares.remove_if([](const auto &One) { return !One.second; });
  return Spares;
}

void fillSpare(AllocaInst &Spare, Value &Array, IRBuilder<> &B) {
  B.CreateMemCpy(&Spare, Spare.getAlign(), &Array, Spare.getAlign(),
                 *Spare.getAllocationSize(Spare.getDataLayout()))
      ->setMetadata(SpareMark, MDNode::get(B.getContext(), {}));
}

void dropUnsetBytes(Module &M) {
  Function *Source = M.getFunction(Unset);
  if (!Source)
    return;
  for (User *U : to_vector(Source->users())) {
    auto *Byte = cast<Instruction>(U);
    for (User *Fill : to_vector(Byte->users()))
      if (auto *InMemory = dyn_cast<MemSetInst>(Fill))
        InMemory->eraseFromParent();
    replaceAndRecursivelySimplify(Byte,
                                  Constant::getNullValue(Byte->getType()));
  }
  Source->eraseFromParent();
}

void dropNeedlessSpares(Function &Variant) {
  SmallVector<MemCpyInst *> Copies;
  for (Instruction &I : instructions(Variant))
    if (auto *Copy = dyn_cast<MemCpyInst>(&I); Copy && I.hasMetadata(SpareMark))
      Copies.push_back(Copy);
  for (MemCpyInst *Copy : Copies) {
    auto *Spare = dyn_cast<AllocaInst>(Copy->getDest()),
         *Array = dyn_cast<AllocaInst>(Copy->getSource());
    const DataLayout &DL = Variant.getDataLayout();
    if (!Spare || !Array ||
        Spare->getAllocationSize(DL) != Array->getAllocationSize(DL))
      continue;
    if (Spare != Array) {
      Array->moveBefore(Variant.getEntryBlock().begin());
      Array->setAlignment(std::max(Array->getAlign(), Spare->getAlign()));
      // The copy may use it before the kernel has begun to.
      for (User *U : make_early_inc_range(Array->users()))
        if (cast<Instruction>(U)->isLifetimeStartOrEnd())
          cast<Instruction>(U)->eraseFromParent();
      Spare->replaceAllUsesWith(Array);
      Spare->eraseFromParent();
    }
    Copy->eraseFromParent();
  }
}

} // namespace gpubounds
