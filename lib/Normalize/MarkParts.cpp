// Finds where a function enters a member, a row, a span or a declared part.
#include "Normalize/Parts.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

static uint64_t takeNumber(StringRef &Text) {
  uint64_t Number = 0;
  Text.consumeInteger(10, Number);
  Text.consume_front(",");
  return Number;
}

static void replaceByMark(Instruction &I, const PartMark &Mark) {
  I.replaceAllUsesWith(addMark(I.getOperand(0), Mark, I));
  I.eraseFromParent();
}

static void markMember(Instruction &I, StringRef Text) {
  auto Kind = PartKind(takeNumber(Text));
  Value *Bytes = IRBuilder<>(&I).getInt64(takeNumber(Text));
  uint64_t ElementBytes = takeNumber(Text);
  replaceByMark(I, {Kind, Text, ElementBytes, Bytes});
}

static bool isSubscript(const GetElementPtrInst &Step) {
  return Step.getSourceElementType()->isArrayTy() &&
         Step.getNumIndices() == 2 && match(Step.getOperand(1), m_Zero()) &&
         !markOf(&Step);
}

/// Whether \p Pointer is to one of several \p Row, and not by the constant 0.
static bool isLaterRow(Value *Pointer, Type *Row, const DataLayout &DL) {
  if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
    return Step->getResultElementType() == Row &&
           (Step->getNumIndices() == 1 || isSubscript(*Step)) &&
           !match(Step->getOperand(Step->getNumIndices()), m_Zero());
  // clang folds a constant subscript of a global into a number of bytes.
  APInt Offset(DL.getIndexTypeSizeInBits(Pointer->getType()), 0);
  auto *Global = dyn_cast<GlobalVariable>(
      Pointer->stripAndAccumulateConstantOffsets(DL, Offset, true));
  for (Type *T = Global ? Global->getValueType() : Row;
       T != Row && T->isArrayTy();)
    if (std::optional<APInt> Index = DL.getGEPIndexForOffset(T, Offset);
        T == Row)
      return !Index->isZero() && Offset.isZero();
  return false;
}

static void markRow(GetElementPtrInst &Step) {
  const DataLayout &DL = Step.getDataLayout();
  Type *Row = Step.getSourceElementType(), *Element = Row;
  if (!isSubscript(Step) || !Row->getArrayNumElements() ||
      !isLaterRow(Step.getPointerOperand(), Row, DL))
    return;
  while (Element->isArrayTy())
    Element = Element->getArrayElementType();
  Value *Bytes = IRBuilder<>(&Step).getInt64(DL.getTypeAllocSize(Row));
  Step.setOperand(0, addMark(Step.getPointerOperand(),
                             {PartKind::Row, "its row",
                              DL.getTypeAllocSize(Element), Bytes},
                             Step));
}

/// Each index gets a row of its own, as if its elements lay side by side.
static void markExtents(Function &F, ReturnInst &Return, StringRef Text) {
  SmallVector<StringRef> Indices;
  Text.split(Indices, ';');
  StringRef Name = Indices[0];
  uint64_t Each = takeNumber(Name);
  if (F.arg_size() != Indices.size() || !F.getReturnType()->isPointerTy() ||
      !all_of(drop_begin(F.args()),
              [](Argument &Index) { return Index.getType()->isIntegerTy(); }))
    return;
  IRBuilder<> B(&Return);
  auto InBytes = [&](Value *Count, bool IsSigned) {
    return B.CreateMul(B.CreateIntCast(Count, B.getInt64Ty(), IsSigned),
                       B.getInt64(Each));
  };
  for (unsigned I = 1; I < Indices.size(); ++I) {
    bool IsSigned = takeNumber(Indices[I]);
    Value *Extent = B.getInt64(takeNumber(Indices[I]));
    if (uint64_t Bytes = takeNumber(Indices[I]))
      Extent = B.CreateLoad(B.getIntNTy(8 * Bytes),
                            B.CreatePtrAdd(F.getArg(0), Extent));
    std::string Own = Indices.size() == 2 ? ("the " + Name).str()
                                          : "dimension " + utostr(I - 1) +
                                                " of the " + Name.str();
    Value *Bytes = InBytes(Extent, false);
    Return.setOperand(0, addMark(Return.getReturnValue(),
                                 {PartKind::Row, Own, Each, Bytes,
                                  InBytes(F.getArg(I), IsSigned)},
                                 Return));
  }
}

void markParts(Function &F) {
  if (!F.getParent()->getTargetTriple().isNVPTX())
    return;
  MDNode *Extents = F.getMetadata(ExtentsMetadata);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (auto *Step = dyn_cast<GetElementPtrInst>(&I))
      markRow(*Step);
    else if (std::optional<StringRef> Text = memberAnnotationOf(I))
      markMember(I, *Text);
    else if (declaresPart(I))
      replaceByMark(I, {PartKind::Declared, "its part", 0, I.getOperand(1)});
    else if (auto *Return = dyn_cast<ReturnInst>(&I); Return && Extents)
      markExtents(F, *Return,
                  cast<MDString>(Extents->getOperand(0))->getString());
}

} // namespace gpubounds
