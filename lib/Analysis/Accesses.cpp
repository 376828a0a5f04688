#include "Analysis/Accesses.h"
#include "Analysis/CallEffects.h"
#include "Format/Wording.h"
#include "Normalize/ConstantOffsets.h"
#include "Normalize/Marks.h"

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

bool carriesBounds(const Argument &Param) {
  return Param.getType()->isPointerTy() && !Param.hasByValAttr();
}

static Accesses accessesOf(Instruction &I, bool IsRelocatable) {
  auto Typed = [&](AccessKind Kind, auto *Made, Type *Accessed) {
    return Accesses{typedAccess(I, Kind, Made->getPointerOperand(), Accessed,
                                Made->getAlign())};
  };
  if (auto *Load = dyn_cast<LoadInst>(&I))
    return Typed(AccessKind::Read, Load, Load->getType());
  if (auto *Store = dyn_cast<StoreInst>(&I))
    return Typed(AccessKind::Write, Store, Store->getValueOperand()->getType());
  if (auto *Update = dyn_cast<AtomicRMWInst>(&I))
    return Typed(AccessKind::Atomic, Update, Update->getType());
  if (auto *Swap = dyn_cast<AtomicCmpXchgInst>(&I))
    return Typed(AccessKind::Atomic, Swap, Swap->getNewValOperand()->getType());
  if (auto *Call = dyn_cast<CallBase>(&I))
    return accessesOfCall(*Call, IsRelocatable);
  return {};
}

static std::pair<Value *, int64_t> baseAndOffset(const Access &A) {
  const DataLayout &DL = A.First->getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(A.Pointer->getType()), 0);
  Value *Base = stripConstantOffsets(A.Pointer, DL, Offset);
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
  assert(!A.Pointer == !A.Length && "an access has both, and a call neither");
  assert(!A.Predicate || A.Predicate->getType()->isIntegerTy(1));
  if (A.Pointer) {
    if (A.fixedLength() == 0u || isPlainVariable(A) ||
        (!All.empty() && extend(All.back(), A)))
      return;
    A.From = Pointers.originsOf(A.Pointer);
  } else if (A.Kind == AccessKind::Call && A.isCheckable()) {
    auto *Call = cast<CallBase>(A.First);
    for (Argument &Param : Call->getCalledFunction()->args())
      if (carriesBounds(Param))
        Pointers.originsOf(Call->getArgOperand(Param.getArgNo()));
  }
  All.push_back(std::move(A));
}

/// Code that takes an array's memory for a larger type, or moves through it by
/// bytes, may mean the whole struct.
void KernelAccesses::findMembers(Access &A,
                                 const DenseSet<Value *> &FromMembers) {
  const DataLayout &DL = Clean.getDataLayout();
  std::optional<uint64_t> Widest = A.fixedLength();
  bool MovesByBytes = false;
  for (Value *At = A.Pointer;
       Widest && FromMembers.contains(At) &&
       Pointers.derivationOf(At).Kind == Derivation::Indexed;) {
    auto *Step = cast<GetElementPtrInst>(At);
    Type *Stepped = Step->getSourceElementType();
    if (StringRef Struct = structIndexedBy(*Step); !Struct.empty()) {
      uint64_t Element = DL.getTypeAllocSize(Step->getResultElementType());
      if (*Widest <= Element && (!MovesByBytes || Element == 1))
        A.Within.push_back({Step->getPointerOperand(),
                            ConstantInt::get(Type::getInt64Ty(At->getContext()),
                                             DL.getTypeAllocSize(Stepped)),
                            Struct});
    }
    if (Stepped->isIntegerTy(8)) {
      auto *Fixed = dyn_cast<ConstantInt>(Step->getOperand(1));
      MovesByBytes |= !Fixed || Fixed->isNegative();
    }
    Widest = std::max<uint64_t>(*Widest, DL.getTypeAllocSize(Stepped));
    At = Step->getPointerOperand();
  }
}

std::string KernelAccesses::describe(const Access &A) const {
  std::string Text = name(A.Kind);
  if (std::optional<uint64_t> Bytes = A.fixedLength())
    Text += " of " + countOf(*Bytes, "byte");
  for (auto [Index, Id] : enumerate(A.From.Objects))
    Text += (Index ? " or " : " in ") + Pointers.objects()[Id].Name;
  return Text;
}

KernelAccesses::KernelAccesses(Function &Clean, bool IsRelocatable)
    : Clean(Clean), Params(Clean), Pointers(Clean, Params) {
  // Reports show the scalar arguments, whether or not an index uses them.
  for (Argument &Param : Clean.args())
    if (Param.getType()->isIntegerTy())
      Params.fieldOf(&Param);
  DenseSet<Value *> FromMembers;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Clean))
    for (Instruction &I : *Block) {
      if (isa<GetElementPtrInst>(I) && (!structIndexedBy(I).empty() ||
                                        FromMembers.contains(I.getOperand(0))))
        FromMembers.insert(&I);
      for (Access &A : accessesOf(I, IsRelocatable))
        add(std::move(A));
    }
  for (Access &A : All)
    findMembers(A, FromMembers);
}

} // namespace gpubounds
