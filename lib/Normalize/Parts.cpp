#include "Normalize/Parts.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral MarkMetadata = "gpubounds.part";
constexpr StringLiteral HiddenPrefix = "gpubounds.hidden.";

/// It takes the pointer, the bytes and the distance into the part.
static Instruction *stepByNothing(ArrayRef<Value *> Operands,
                                  Instruction &Before) {
  auto *Step = GetElementPtrInst::Create(
      ArrayType::get(StructType::get(Before.getContext()), 0), Operands[0],
      Operands.slice(1, 2), "", Before.getIterator());
  Step->setDebugLoc(Before.getDebugLoc());
  return Step;
}

Instruction *addMark(Value *Pointer, const PartMark &Mark,
                     Instruction &Before) {
  IRBuilder<> B(&Before);
  Instruction *Step = stepByNothing(
      {Pointer, Mark.Bytes, Mark.Into ? Mark.Into : B.getInt64(0)}, Before);
  Step->setMetadata(
      MarkMetadata,
      MDNode::get(B.getContext(),
                  {ConstantAsMetadata::get(B.getInt64(unsigned(Mark.Kind))),
                   MDString::get(B.getContext(), Mark.Name),
                   ConstantAsMetadata::get(B.getInt64(Mark.ElementBytes))}));
  return Step;
}

std::optional<PartMark> markOf(const Value *V) {
  const auto *Step = dyn_cast<GetElementPtrInst>(V);
  const MDNode *Node = Step && Step->getResultElementType()->isEmptyTy()
                           ? Step->getMetadata(MarkMetadata)
                           : nullptr;
  if (!Node)
    return std::nullopt;
  auto Number = [&](unsigned At) {
    return mdconst::extract<ConstantInt>(Node->getOperand(At))->getZExtValue();
  };
  return PartMark{PartKind(Number(0)),
                  cast<MDString>(Node->getOperand(1))->getString(), Number(2),
                  Step->getOperand(1), Step->getOperand(2)};
}

static void replaceMark(Instruction &Old, Instruction *New) {
  New->setMetadata(MarkMetadata, Old.getMetadata(MarkMetadata));
  Old.replaceAllUsesWith(New);
  Old.eraseFromParent();
}

void hideMarks(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    if (!markOf(&I))
      continue;
    IRBuilder<> B(&I);
    CallInst *Call = B.CreateCall(
        F.getParent()->getOrInsertFunction(
            (HiddenPrefix + Twine(I.getType()->getPointerAddressSpace())).str(),
            I.getType(), I.getType(), B.getInt64Ty(), B.getInt64Ty()),
        to_vector(I.operand_values()));
    // So that the inliner still sees which parameter an access goes through.
    Call->addParamAttr(0, Attribute::Returned);
    Call->setDoesNotAccessMemory();
    Call->setDoesNotThrow();
    replaceMark(I, Call);
  }
}

void showMarks(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (isa<CallInst>(I) && I.hasMetadata(MarkMetadata))
      replaceMark(I, stepByNothing(to_vector(I.operand_values()), I));
}

bool isFromHeader(const Function &F, StringRef Name) {
  StringRef Own = F.getName();
  if (unsigned Length; Own.consume_front("_ZL") || Own.consume_front("_Z"))
    Own = Own.consumeInteger(10, Length) ? "" : Own.take_front(Length);
  return Own == Name;
}

bool declaresPart(const Value &V) {
  const auto *Call = dyn_cast<CallInst>(&V);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  return Callee && Call->arg_size() == 2 &&
         isFromHeader(*Callee, "gpubounds_part") &&
         Call->getType()->isPointerTy() &&
         Call->getArgOperand(0)->getType() == Call->getType() &&
         Call->getArgOperand(1)->getType()->isIntegerTy(64);
}

std::optional<StringRef> memberAnnotationOf(const Instruction &I) {
  const auto *Call = dyn_cast<IntrinsicInst>(&I);
  if (!Call || Call->getIntrinsicID() != Intrinsic::ptr_annotation)
    return std::nullopt;
  // Not by getConstantStringInfo, from which the normaliser hides constants.
  auto *Global =
      dyn_cast<GlobalVariable>(Call->getArgOperand(1)->stripPointerCasts());
  auto *Bytes = Global && Global->hasInitializer()
                    ? dyn_cast<ConstantDataArray>(Global->getInitializer())
                    : nullptr;
  if (StringRef Text = Bytes && Bytes->isCString() ? Bytes->getAsCString() : "";
      Text.consume_front(MemberAnnotation))
    return Text;
  return std::nullopt;
}

/// clang folds the steps from a constant pointer.
static void replaceAndFold(Instruction &Old, Value *New) {
  SmallVector<std::pair<WeakVH, Value *>> Work{{&Old, New}};
  while (!Work.empty()) {
    auto [Handle, By] = Work.pop_back_val();
    auto *I = cast_or_null<Instruction>(Handle);
    if (I && !By)
      By = ConstantFoldInstruction(I, I->getDataLayout());
    if (!I || !By)
      continue;
    for (User *U : I->users())
      if (isa<Constant>(By) && isa<GetElementPtrInst, CastInst>(U))
        Work.emplace_back(U, nullptr);
    I->replaceAllUsesWith(By);
    I->eraseFromParent();
  }
}

void removeMarks(Module &M) {
  for (Function &F : M) {
    SmallVector<WeakVH> Found;
    for (Instruction &I : instructions(F))
      if (markOf(&I) || memberAnnotationOf(I) || declaresPart(I))
        Found.emplace_back(&I);
    for (Value *V : Found)
      if (auto *I = cast_or_null<Instruction>(V))
        replaceAndFold(*I, I->getOperand(0));
  }
  for (Function &F : make_early_inc_range(M))
    if (F.use_empty() &&
        (F.getName().starts_with(HiddenPrefix) ||
         (F.hasLocalLinkage() && isFromHeader(F, "gpubounds_part"))))
      F.eraseFromParent();
}

} // namespace gpubounds
