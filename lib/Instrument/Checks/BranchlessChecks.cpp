#include "Instrument/Checks/BranchlessChecks.h"
#include "Analysis/CallEffects.h"
#include "Instrument/Weights.h"

#include "llvm/Analysis/CFG.h"
#include "llvm/IR/Dominators.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/BasicBlockUtils.h"
#include "llvm/Transforms/Utils/PromoteMemToReg.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned ScratchBytes = 256, ChecksPerInspection = 32;
constexpr uint32_t NoEntry = UINT32_MAX;

static Value *isStrict(KernelVariant &Copy) {
  IRBuilder<> B(&Copy.function().getEntryBlock().front());
  Value *Extras = Copy.extras();
  auto Read = [&](abi::Extra Number) {
    return B.CreateLoad(B.getInt64Ty(), B.CreateConstInBoundsGEP1_64(
                                            B.getInt64Ty(), Extras, Number));
  };
  Value *Tolerated = Read(abi::ExtraTolerated);
  return B.CreateIsNull(B.CreateOr(Tolerated, Read(abi::ExtraAlternatives)));
}

BranchlessChecks::BranchlessChecks(KernelVariant &Copy, SlowPath &Cold)
    : Variant(Copy.function()), Cold(Cold), IsStrict(isStrict(Copy)),
      Waiting(addLocal(
          ConstantInt::get(Type::getInt32Ty(Variant.getContext()), NoEntry))) {}

AllocaInst *BranchlessChecks::addLocal(Constant *Initial) {
  IRBuilder<> B(&Variant.getEntryBlock().front());
  AllocaInst *Local = B.CreateAlloca(Initial->getType());
  B.CreateStore(Initial, Local);
  return Local;
}

bool BranchlessChecks::canTake(const Access &A) {
  return isa<LoadInst, StoreInst>(A.First) && A.fixedLength() <= ScratchBytes &&
         getLoadStoreAddressSpace(A.First) == 0 &&
         getLoadStoreAlignment(A.First) <= ScratchBytes;
}

/// The one for reads stays zero.
Constant *BranchlessChecks::scratch(bool IsWritten) const {
  Module &M = *Variant.getParent();
  StringRef Name = IsWritten ? "__gpubounds_sink" : "__gpubounds_zeros";
  GlobalVariable *Global = M.getNamedGlobal(Name);
  if (!Global) {
    auto *Bytes = ArrayType::get(Type::getInt8Ty(M.getContext()), ScratchBytes);
    Global = new GlobalVariable(M, Bytes, false, GlobalValue::InternalLinkage,
                                Constant::getNullValue(Bytes), Name, nullptr,
                                GlobalValue::NotThreadLocal,
                                NVPTXAS::ADDRESS_SPACE_GLOBAL,
                                /*isExternallyInitialized=*/true);
    Global->setAlignment(Align(ScratchBytes));
  }
  return ConstantExpr::getAddrSpaceCast(Global,
                                        PointerType::getUnqual(M.getContext()));
}

void BranchlessChecks::add(Instruction &First, Instruction &Last, Value *IsBad,
                           const Inspection &I, IRBuilder<> &B) {
  SlowPath::Entry Own = Cold.enter(I, B);
  Value *IsFirst =
      B.CreateAnd(IsBad, B.CreateICmpEQ(B.CreateLoad(B.getInt32Ty(), Waiting),
                                        B.getInt32(NoEntry)));
  auto Keep = [&](Value *New, AllocaInst *In) {
    B.CreateStore(
        B.CreateSelect(IsFirst, New, B.CreateLoad(New->getType(), In)), In);
  };
  Keep(Own.Number, Waiting);
  Words.resize(std::max(Words.size(), Own.Noted.size()));
  for (auto [Noted, Word] : zip(Own.Noted, Words)) {
    if (Noted && !Word)
      Word = addLocal(B.getInt64(0));
    if (Noted)
      Keep(B.CreateSExt(Noted, B.getInt64Ty()), Word);
  }
  Value *IsSkipped = B.CreateAnd(IsBad, IsStrict);
  for (Instruction &Piece :
       make_range(First.getIterator(), std::next(Last.getIterator())))
    if (bool IsStore = isa<StoreInst>(Piece); IsStore || isa<LoadInst>(Piece)) {
      Use &Pointer = Piece.getOperandUse(IsStore);
      Pointer = IRBuilder<>(&Piece).CreateSelect(IsSkipped, scratch(IsStore),
                                                 Pointer);
    }
  if (++NumAdded % ChecksPerInspection == 0)
    Stops.push_back(&First);
}

void BranchlessChecks::inspectBefore(Instruction &Next) {
  IRBuilder<> B(&Next);
  SlowPath::Entry Own{B.CreateLoad(B.getInt32Ty(), Waiting)};
  B.SetInsertPoint(
      SplitBlockAndInsertIfThen(B.CreateICmpNE(Own.Number, B.getInt32(NoEntry)),
                                &Next, false, unlikely(B.getContext())));
  for (AllocaInst *Word : Words)
    Own.Noted.push_back(Word ? B.CreateLoad(B.getInt64Ty(), Word) : nullptr);
  Cold.inspect(Own, B);
  B.CreateStore(B.getInt32(NoEntry), Waiting);
}

void BranchlessChecks::finish() {
  // After these, the thread may never come to another inspection.
  for (Instruction &I : instructions(Variant))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call ? !Call->willReturn() && !surelyReturns(*Call)
             : isa<ReturnInst, UnreachableInst>(I))
      Stops.push_back(&I);
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> BackEdges;
  FindFunctionBackedges(Variant, BackEdges);
  for (const BasicBlock *Latch : make_first_range(BackEdges))
    Stops.push_back(const_cast<Instruction *>(Latch->getTerminator()));
  for (Instruction *Next : reverse(Stops))
    inspectBefore(*Next);

  SmallVector<AllocaInst *> Locals{Waiting};
  copy_if(Words, std::back_inserter(Locals), [](AllocaInst *W) { return W; });
  DominatorTree Dominators(Variant);
  PromoteMemToReg(Locals, Dominators);
  // ptxas optimises it still.
  for (Attribute::AttrKind Kind :
       {Attribute::AlwaysInline, Attribute::MinSize, Attribute::OptimizeForSize,
        Attribute::OptimizeForDebugging})
    Variant.removeFnAttr(Kind);
  Variant.addFnAttr(Attribute::NoInline);
  Variant.addFnAttr(Attribute::OptimizeNone);
}

} // namespace gpubounds
