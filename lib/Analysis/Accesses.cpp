#include "Analysis/Accesses.h"
#include "Analysis/CallEffects.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

std::optional<uint64_t> Access::fixedLength() const {
  if (auto *Fixed = dyn_cast_or_null<ConstantInt>(Length))
    return Fixed->getLimitedValue();
  return std::nullopt;
}

static SmallVector<Access, 2> accessesOf(Instruction &I) {
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return {typedAccess(I, AccessKind::Read, Load->getPointerOperand(),
                        Load->getType())};
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return {typedAccess(I, AccessKind::Write, Store->getPointerOperand(),
                        Store->getValueOperand()->getType())};
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return {typedAccess(I, AccessKind::Atomic, Update->getPointerOperand(),
                        Update->getType())};
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return {typedAccess(I, AccessKind::Atomic, Swap->getPointerOperand(),
                        Swap->getNewValOperand()->getType())};
  if (auto *Call = dyn_cast<CallBase>(&I))
    return accessesOfCall(*Call);
  return {};
}

static std::pair<Value *, int64_t> baseAndOffset(const Access &A) {
  const DataLayout &DL = A.First->getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(A.Pointer->getType()), 0);
  Value *Base = A.Pointer->stripAndAccumulateConstantOffsets(
      DL, Offset, /*AllowNonInbounds=*/true);
  return {Base, Offset.getSExtValue()};
}

bool KernelAccesses::isPlainVariable(const Access &A) {
  auto [Base, Offset] = baseAndOffset(A);
  std::optional<uint64_t> Length = A.fixedLength();
  if (!Length || Offset < 0 || !isa<AllocaInst, Argument>(Base))
    return false;
  std::optional<unsigned> Found = Pointers.objectAt(Base);
  uint64_t Size = Found ? Pointers.objects()[*Found].Bytes : 0;
  return *Length <= Size && uint64_t(Offset) <= Size - *Length;
}

/// Extends \p Run by \p Next if that is the next piece of the same source
/// access. One check then serves, and the pieces can become a vector again.
static bool extend(Access &Run, const Access &Next) {
  if (!isa<LoadInst, StoreInst>(Next.First) || !Run.Pointer ||
      Run.First->getOpcode() != Next.First->getOpcode() ||
      Run.First->getParent() != Next.First->getParent() ||
      !Run.First->getDebugLoc() ||
      Run.First->getDebugLoc() != Next.First->getDebugLoc())
    return false;
  auto [Base, Offset] = baseAndOffset(Run);
  auto [NextBase, NextOffset] = baseAndOffset(Next);
  uint64_t Length = *Run.fixedLength();
  if (Base != NextBase || uint64_t(NextOffset) - Offset != Length)
    return false;
  for (Instruction *I = Run.Last->getNextNode(); I != Next.First;
       I = I->getNextNode())
    if (!isa<GetElementPtrInst, CastInst>(I) ||
        I->getDebugLoc() != Run.First->getDebugLoc())
      return false;
  Run.Last = Next.First;
  Run.Length =
      ConstantInt::get(Run.Length->getType(), Length + *Next.fixedLength());
  return true;
}

void KernelAccesses::add(Access A) {
  if (A.Pointer) {
    if (A.fixedLength() == 0u || isPlainVariable(A) ||
        (!All.empty() && extend(All.back(), A)))
      return;
    A.From = Pointers.originsOf(A.Pointer);
  }
  All.push_back(std::move(A));
}

KernelAccesses::KernelAccesses(Function &Clean)
    : Clean(Clean), Params(Clean), Pointers(Params) {
  // Reports show the scalar arguments, whether or not an index uses them.
  for (Argument &Param : Clean.args())
    if (Param.getType()->isIntegerTy())
      Params.fieldOf(&Param);
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Clean))
    for (Instruction &I : *Block)
      for (Access &A : accessesOf(I))
        add(std::move(A));
}

} // namespace gpubounds
