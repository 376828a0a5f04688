#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"

#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral MemberMark = "gpubounds.member";

namespace {
struct Selection {
  StructType *Struct;
  unsigned Index;
};
/// From the innermost struct outwards.
using Path = SmallVector<Selection, 4>;
} // namespace

static bool isUnion(const StructType &Struct) {
  return !Struct.hasName() || Struct.getName().starts_with("union.");
}

/// Clang spells out the padding that an over-aligned struct ends with.
static bool isLastMember(Selection S, const DataLayout &DL) {
  unsigned Later = S.Struct->getNumElements() - S.Index - 1;
  if (Later != 1)
    return !Later;
  Type *Last = S.Struct->elements().back();
  uint64_t Size = DL.getTypeAllocSize(S.Struct),
           Tail = DL.getTypeAllocSize(Last);
  return (Last->isArrayTy() ? Last->getArrayElementType() : Last)
             ->isIntegerTy(8) &&
         DL.getStructLayout(S.Struct)->getElementOffset(S.Index + 1) + Tail ==
             Size &&
         Tail < (Size & -Size);
}

/// Clang folds the selection of a global's member into a number of bytes.
static Path pathInGlobal(Constant &Pointer, Type *Wanted,
                         const DataLayout &DL) {
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer.getType()), 0);
  auto *Global = dyn_cast<GlobalVariable>(
      Pointer.stripAndAccumulateConstantOffsets(DL, Offset, true));
  if (!Global || !Global->getValueType()->isSized())
    return {};
  Path Found;
  for (Type *T = Global->getValueType(); T != Wanted || !Offset.isZero();) {
    auto *Struct = dyn_cast<StructType>(T);
    std::optional<APInt> Index = DL.getGEPIndexForOffset(T, Offset);
    if (!Index || (Struct && isUnion(*Struct)))
      return {};
    if (Struct)
      Found.insert(Found.begin(), {Struct, unsigned(Index->getZExtValue())});
    else
      Found.clear();
  }
  return Found;
}

/// The members that were selected to reach the \p Wanted at \p Pointer.
static Path pathTo(Value *Pointer, Type *Wanted, const DataLayout &DL) {
  Path Found;
  for (; auto *GEP = dyn_cast<GetElementPtrInst>(Pointer);
       Pointer = GEP->getPointerOperand()) {
    auto *Struct = dyn_cast<StructType>(GEP->getSourceElementType());
    if (!Struct || isUnion(*Struct) || GEP->getNumIndices() != 2 ||
        GEP->getResultElementType() != Wanted)
      return Found;
    Found.push_back(
        {Struct,
         unsigned(cast<ConstantInt>(GEP->getOperand(2))->getZExtValue())});
    Wanted = Struct;
  }
  if (auto *Fixed = dyn_cast<Constant>(Pointer))
    append_range(Found, pathInGlobal(*Fixed, Wanted, DL));
  return Found;
}

void markMemberArrays(Function &F) {
  using namespace PatternMatch;
  const DataLayout &DL = F.getDataLayout();
  for (Instruction &I : instructions(F)) {
    auto *GEP = dyn_cast<GetElementPtrInst>(&I);
    auto *Array =
        GEP ? dyn_cast<ArrayType>(GEP->getSourceElementType()) : nullptr;
    if (!Array || !Array->getNumElements() || GEP->getNumIndices() != 2 ||
        !match(GEP->getOperand(1), m_Zero()))
      continue;
    // A pointer to the first char may be meant as a view of the whole struct.
    if (Array->getElementType()->isIntegerTy(8) && GEP->hasAllZeroIndices())
      continue;
    Path Selected = pathTo(GEP->getPointerOperand(), Array, DL);
    if (all_of(Selected, [&](Selection S) { return isLastMember(S, DL); }))
      continue;
    // As in "struct.Cell.3".
    StringRef Name =
        Selected[0].Struct->getName().split('.').second.split('.').first;
    I.setMetadata(MemberMark, MDNode::get(F.getContext(),
                                          MDString::get(F.getContext(), Name)));
  }
}

StringRef structIndexedBy(const Value &Step) {
  const auto *GEP = dyn_cast<GetElementPtrInst>(&Step);
  const MDNode *Mark = GEP ? GEP->getMetadata(MemberMark) : nullptr;
  return Mark ? cast<MDString>(Mark->getOperand(0))->getString() : "";
}

} // namespace gpubounds
