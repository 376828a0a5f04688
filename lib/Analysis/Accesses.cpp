#include "Analysis/Accesses.h"
#include "Analysis/CallEffects.h"
#include "Analysis/SharedAddresses.h"
#include "Format/Wording.h"
#include "Normalize/ConstantOffsets.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/CFG.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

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
  if (std::optional<PartMark> Mark = markOf(&I);
      Mark && Mark->Kind == PartKind::Declared) {
    // A failed check skips this, and so leaves the pointer as it is.
    IRBuilder<> B(&I);
    return {sizedAccess(*cast<Instruction>(B.CreateFreeze(B.getTrue())),
                        AccessKind::Part, I.getOperand(0), Mark->Bytes,
                        Align(1))};
  }
  return {};
}

static std::pair<Value *, int64_t> baseAndOffset(Value *Pointer,
                                                 const Instruction &User) {
  const DataLayout &DL = User.getDataLayout();
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  Value *Base = stripConstantOffsets(Pointer, DL, Offset);
  return {Base, Offset.getSExtValue()};
}

bool KernelAccesses::isPlainVariable(const Access &A) {
  Value *Base;
  int64_t Offset;
  std::tie(Base, Offset) = baseAndOffset(A.Pointer, *A.First);
  std::optional<uint64_t> Length = A.fixedLength();
  if (!Length || Offset < 0 || !isa<AllocaInst, Argument>(Base))
    return false;
  std::optional<unsigned> Found = Pointers.objectAt(Base);
  uint64_t Size = Found ? Pointers.objects()[*Found].Bytes : 0;
  auto Fits = [&](uint64_t At, uint64_t Bytes) {
    return *Length <= Bytes && At <= Bytes - *Length;
  };
  return Fits(Offset, Size) && all_of(A.Within, [&](const SubObject &Part) {
           auto *Into = dyn_cast<ConstantInt>(Part.Into);
           auto *Bytes = dyn_cast_or_null<ConstantInt>(Part.Bytes);
           return Into && (Bytes || !Part.Bytes) &&
                  Fits(Offset - baseAndOffset(Part.Entry, *A.First).second +
                           Into->getZExtValue(),
                       Bytes ? Bytes->getZExtValue() : Size);
         });
}

static Value *lastMarkBefore(Value *Pointer) {
  for (unsigned I = 0; I < MostPointerSteps && isa<GetElementPtrInst>(Pointer);
       ++I) {
    if (markOf(Pointer))
      return Pointer;
    Pointer = cast<User>(Pointer)->getOperand(0);
  }
  return nullptr;
}

/// Extends \p Run by \p Next if that is the next piece of the same source
/// access. One check then serves, and the pieces can become a vector again.
static bool extend(Access &Run, const Access &Next) {
  if (!isa<LoadInst, StoreInst>(Next.First) || !Run.Pointer ||
      Run.First->getOpcode() != Next.First->getOpcode() ||
      Run.First->getParent() != Next.First->getParent() ||
      !Run.First->getDebugLoc() ||
      Run.First->getDebugLoc() != Next.First->getDebugLoc() ||
      lastMarkBefore(Run.Pointer) != lastMarkBefore(Next.Pointer))
    return false;
  auto [Base, Offset] = baseAndOffset(Run.Pointer, *Run.First);
  auto [NextBase, NextOffset] = baseAndOffset(Next.Pointer, *Next.First);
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

/// Null unless mapa may have made its pointer.
Value *KernelAccesses::rankFor(const Access &A) {
  if (!A.isCheckable() || !all_of(A.From.Objects, [&](unsigned Index) {
        return is_contained({ObjectKind::Shared, ObjectKind::DynamicShared},
                            Pointers.objects()[Index].Kind);
      }))
    return nullptr;
  SmallSetVector<Value *, 8> Earlier;
  Earlier.insert(A.Pointer);
  bool IsMerged = false;
  for (size_t Next = 0; Next < Earlier.size(); ++Next) {
    Value *V = Earlier[Next];
    if (IRBuilder<> B(A.First); isMappedToRank(*V))
      return IsMerged ? rankOf(A.Pointer, B) : cast<User>(V)->getOperand(1);
    Derivation D = Pointers.derivationOf(V);
    if (D.From)
      Earlier.insert(D.From);
    else if (D.Kind == Derivation::Merged)
      Earlier.insert_range(mergedValues(V)), IsMerged = true;
  }
  return nullptr;
}

/// An optimiser that copies a block keeps the inline PTX whose mask is false
/// there.
static bool isNeverMade(const Access &A) {
  using namespace PatternMatch;
  return A.fixedLength() == 0u ||
         (A.Predicate &&
          match(A.Predicate,
                m_CombineOr(m_Zero(), m_c_And(m_Zero(), m_Value()))));
}

void KernelAccesses::add(Access A, SubObjectFinder &Parts) {
  assert(!A.Pointer == !A.Length && "an access has both, and a call neither");
  assert(!A.Predicate || A.Predicate->getType()->isIntegerTy(1));
  if (A.Pointer) {
    // A declared part has no type, and its length excuses nothing.
    A.Within = Parts.around(
        A.Pointer, A.Kind == AccessKind::Part ? std::nullopt : A.fixedLength(),
        A.IsBlock || isa<MemIntrinsic>(A.First));
    if (isNeverMade(A) || isPlainVariable(A))
      return;
    A.From = Pointers.originsOf(A.Pointer);
    if (!A.Rank && HasMappings)
      A.Rank = rankFor(A);
    A.IsCompilers =
        A.isCheckable() && all_of(A.From.Objects, [&](unsigned Index) {
          auto *Global = dyn_cast<GlobalVariable>(Pointers.rootOf(Index));
          return Global && Global->hasAttribute(IndexedByCompiler);
        });
  } else if (A.Kind == AccessKind::Call && A.isCheckable()) {
    auto *Call = cast<CallBase>(A.First);
    for (Argument &Param : Call->getCalledFunction()->args())
      if (carriesBounds(Param))
        Pointers.originsOf(Call->getArgOperand(Param.getArgNo()));
  }
  All.push_back(std::move(A));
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
  std::vector<Access> Whole;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&Clean))
    for (Instruction &I : *Block)
      for (Access &A : accessesOf(I, IsRelocatable))
        if (Whole.empty() || !extend(Whole.back(), A))
          Whole.push_back(std::move(A));
  HasMappings = any_of(instructions(Clean), isMappedToRank);
  SubObjectFinder Parts(Clean, Pointers);
  for (Access &A : Whole)
    add(std::move(A), Parts);
}

} // namespace gpubounds
