#include "Normalize/Parts.h"
#include "Normalize/Rewrites.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Scalar/SROA.h"

#include <set>

using namespace llvm;

namespace gpubounds {

/// The bytes that \p U reads or writes, if it is a plain access of fixed size.
static std::optional<uint64_t> bytesAccessed(const Use &U,
                                             const DataLayout &DL) {
  User *By = U.getUser();
  if (isa<LoadInst>(By) ||
      (isa<StoreInst>(By) &&
       U.getOperandNo() == StoreInst::getPointerOperandIndex()))
    return DL.getTypeStoreSize(getLoadStoreType(By));
  if (auto *Block = dyn_cast<MemIntrinsic>(By))
    if (auto *Length = dyn_cast<ConstantInt>(Block->getLength()))
      return Length->getLimitedValue();
  if (isa<LifetimeIntrinsic>(By))
    return 0;
  return std::nullopt;
}

/// Whether an access of \p Bytes at \p Pointer may be one past a part's end, or
/// before its start. It is all constant steps from a local.
static bool mayLeavePart(Value *Pointer, uint64_t Bytes, const DataLayout &DL) {
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  for (; auto *Step = dyn_cast<GetElementPtrInst>(Pointer);
       Pointer = Step->getPointerOperand()) {
    Step->accumulateConstantOffset(DL, Offset);
    std::optional<PartMark> Mark = markOf(Step);
    if (!Mark || Mark->Kind == PartKind::Followed ||
        (Mark->Kind != PartKind::Declared && Bytes > Mark->ElementBytes))
      continue;
    uint64_t At =
        Offset.getSExtValue() + cast<ConstantInt>(Mark->Into)->getZExtValue();
    if (SaturatingAdd(At, Bytes) >
        cast<ConstantInt>(Mark->Bytes)->getZExtValue())
      return true;
  }
  return false;
}

static bool isAlwaysInBounds(AllocaInst &Alloca) {
  const DataLayout &DL = Alloca.getDataLayout();
  std::optional<TypeSize> Size = Alloca.getAllocationSize(DL);
  if (!Size)
    return false;
  constexpr size_t MostPointers = 4096;
  SmallVector<std::pair<Value *, uint64_t>> Work{{&Alloca, 0}};
  std::set<std::pair<Value *, uint64_t>> Seen;
  while (!Work.empty()) {
    auto [Pointer, Offset] = Work.pop_back_val();
    if (Offset > *Size || Seen.size() > MostPointers)
      return false;
    if (!Seen.emplace(Pointer, Offset).second)
      continue;
    for (Use &U : Pointer->uses()) {
      if (auto *GEP = dyn_cast<GetElementPtrInst>(U.getUser())) {
        APInt Step(DL.getIndexTypeSizeInBits(GEP->getType()), 0);
        if (!GEP->accumulateConstantOffset(DL, Step))
          return false;
        if (std::optional<PartMark> Mark = markOf(GEP);
            Mark && Mark->Kind == PartKind::Declared &&
            cast<ConstantInt>(Mark->Bytes)->getValue().ugt(*Size - Offset))
          return false;
        Work.emplace_back(GEP, Offset + Step.getSExtValue());
      } else if (isa<PHINode, SelectInst, AddrSpaceCastInst>(U.getUser())) {
        Work.emplace_back(U.getUser(), Offset);
      } else if (auto Bytes = bytesAccessed(U, DL);
                 !Bytes || *Bytes > *Size - Offset ||
                 mayLeavePart(Pointer, *Bytes, DL)) {
        return false;
      }
    }
  }
  return true;
}

bool promoteSafeLocals(Function &F, FunctionAnalysisManager &FAM) {
  SmallVector<AllocaInst *> Unsafe;
  bool AnySafe = false;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I)) {
      if (isAlwaysInBounds(*Alloca))
        AnySafe = true;
      else
        Unsafe.push_back(Alloca);
    }
  if (!AnySafe)
    return false;

  // SROA leaves alone an alloca that escapes.
  SmallVector<Instruction *> Pins;
  for (AllocaInst *Alloca : Unsafe) {
    IRBuilder<> B(Alloca->getNextNode());
    auto *Signature =
        FunctionType::get(B.getVoidTy(), Alloca->getType(), false);
    Pins.push_back(
        B.CreateCall(InlineAsm::get(Signature, "", "r", true), Alloca));
  }
  bool Changed =
      !SROAPass(SROAOptions::ModifyCFG).run(F, FAM).areAllPreserved();
  FAM.clear(F, F.getName());
  for (Instruction *Pin : Pins)
    Pin->eraseFromParent();
  return Changed;
}

static bool isOnlyRead(Argument &Param) {
  SmallVector<Value *> Work{&Param};
  SmallPtrSet<Value *, 16> Seen;
  while (!Work.empty())
    for (Use &U : Work.pop_back_val()->uses()) {
      User *By = U.getUser();
      auto *Copy = dyn_cast<MemTransferInst>(By);
      if (isa<GetElementPtrInst, PHINode, SelectInst, AddrSpaceCastInst>(By)) {
        if (Seen.insert(By).second)
          Work.push_back(By);
      } else if (!isa<LoadInst, ICmpInst>(By) &&
                 !(Copy && &U == &Copy->getRawSourceUse())) {
        return false;
      }
    }
  return true;
}

void copyWrittenParameters(Function &Kernel) {
  IRBuilder<> B(&Kernel.getEntryBlock(), Kernel.getEntryBlock().begin());
  for (Argument &Param : Kernel.args()) {
    // A grid constant is never written, and its address must stay the same.
    if (!Param.hasByValAttr() || isOnlyRead(Param) ||
        Kernel.getAttributes().hasParamAttr(Param.getArgNo(),
                                            "nvvm.grid_constant"))
      continue;
    Type *Struct = Param.getParamByValType();
    AllocaInst *Copy = B.CreateAlloca(Struct);
    Align Alignment = Param.getParamAlign().valueOrOne();
    Copy->setAlignment(std::max(Copy->getAlign(), Alignment));
    Param.replaceAllUsesWith(Copy);
    B.CreateMemCpy(Copy, Copy->getAlign(), &Param, Alignment,
                   Kernel.getDataLayout().getTypeAllocSize(Struct));
  }
}

void freezeUninitialised(Function &F) {
  for (Instruction &I : F.getEntryBlock())
    if (auto *Alloca = dyn_cast<AllocaInst>(&I);
        Alloca && Alloca->getAllocatedType()->isIntegerTy() &&
        !Alloca->isArrayAllocation()) {
      Instruction *Start = Alloca;
      for (User *U : Alloca->users())
        if (auto *Marker = dyn_cast<LifetimeIntrinsic>(U);
            Marker && Marker->getIntrinsicID() == Intrinsic::lifetime_start)
          Start = Marker;
      IRBuilder<> B(Start->getNextNode());
      B.CreateStore(B.CreateFreeze(UndefValue::get(Alloca->getAllocatedType())),
                    Alloca);
    }
}

} // namespace gpubounds
