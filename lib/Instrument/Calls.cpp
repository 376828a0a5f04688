#include "Instrument/Calls.h"
#include "Analysis/CallEffects.h"

#include "llvm/IR/DebugInfoMetadata.h"

#include "llvm/Transforms/Utils/BasicBlockUtils.h"

using namespace llvm;

namespace gpubounds {

static Value *stackAddress(IRBuilder<> &B) {
  return B.CreatePtrToInt(B.CreateStackSave(), B.getInt64Ty());
}

CallRedirector::CallRedirector(KernelVariant &Variant, OffsetBuilder &Offsets)
    : Variant(Variant) {
  for (const Access &A : Variant.Kernel.All) {
    if (A.Kind != AccessKind::Call || !A.isCheckable())
      continue;
    auto *Call = cast<CallInst>(A.First);
    Redirection &R =
        Redirections.emplace_back(Redirection{cast<CallInst>(Variant(Call))});
    for (Argument &Param : Call->getCalledFunction()->args())
      if (carriesBounds(Param)) {
        Position Where =
            Offsets.positionOf(Call->getArgOperand(Param.getArgNo()));
        for (auto Part : Position::parts())
          R.Positions.emplace_back(Where.*Part);
      }
  }
}

void CallRedirector::run() {
  Function &F = Variant.function();
  IRBuilder<> B(&*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  Value *Floor = nullptr;
  if (!isKernel(F))
    Floor = Variant.extra(abi::FunctionFloor);
  else if (!Redirections.empty())
    Floor = B.CreateBinaryIntrinsic(Intrinsic::usub_sat, stackAddress(B),
                                    Variant.extra(abi::ExtraStack));

  for (const Access &A : Variant.Kernel.All)
    if (auto *Call = dyn_cast<CallInst>(A.First);
        Call && !A.isCheckable() && entersProgram(*Call)) {
      B.SetInsertPoint(cast<Instruction>(Variant(Call)));
      callHelper(B, "leave_checked_code", B.getVoidTy(), Variant.table());
    }
  for (auto &[Call, Positions] : Redirections) {
    SmallVector<Value *> Arguments(Call->args());
    B.SetInsertPoint(Call);
    Arguments.append({B.CreatePtrToInt(Variant.extras(), B.getInt64Ty()),
                      Variant.table(), Floor});
    append_range(Arguments, Positions);
    CallInst *Checked =
        B.CreateCall(&checkedFunction(*Call->getCalledFunction()), Arguments);
    Checked->setAttributes(Call->getAttributes());
    Checked->removeFnAttr(Attribute::Memory);
    Checked->copyMetadata(*Call);
    Call->replaceAllUsesWith(Checked);
  }
  for (Redirection &R : Redirections)
    R.Call->eraseFromParent();
}

static void leaveCheckedCode(CallInst &Forwarding) {
  IRBuilder<> B(&Forwarding);
  callHelper(B, "leave_checked_code", B.getVoidTy(),
             Forwarding.getFunction()->getArg(Forwarding.arg_size() +
                                              abi::FunctionTable));
}

/// Fills \p Block, of \p Checked, with a call of \p Original.
static CallInst &forward(BasicBlock &Block, Function &Checked,
                         Function &Original) {
  IRBuilder<> B(&Block);
  if (DISubprogram *Scope = Checked.getSubprogram())
    B.SetCurrentDebugLocation(
        DILocation::get(B.getContext(), Scope->getLine(), 0, Scope));
  SmallVector<Value *> Arguments;
  for (unsigned I = 0; I < Original.arg_size(); ++I)
    Arguments.push_back(Checked.getArg(I));
  CallInst *Call = B.CreateCall(&Original, Arguments);
  Call->setAttributes(
      Original.getAttributes().removeFnAttributes(B.getContext()));
  Call->setConvergent();
  Call->setIsNoInline();
  if (Call->getType()->isVoidTy())
    B.CreateRetVoid();
  else
    B.CreateRet(Call);
  return *Call;
}

void forwardToOriginal(Function &Checked, Function &Original) {
  Checked.dropAllReferences();
  forward(*BasicBlock::Create(Original.getContext(), "", &Checked), Checked,
          Original);
}

void limitStack(Function &Checked, Function &Original) {
  Instruction *Start = &*Checked.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  // Locals must stay in the entry block to have a fixed place in the frame.
  for (Instruction &I : make_early_inc_range(
           make_range(Start->getIterator(), Start->getParent()->end())))
    if (auto *Local = dyn_cast<AllocaInst>(&I);
        Local && Local->isStaticAlloca())
      Local->moveBefore(Start->getIterator());
  IRBuilder<> B(Start);
  Value *IsTooDeep =
      B.CreateICmpULT(stackAddress(B),
                      Checked.getArg(Original.arg_size() + abi::FunctionFloor));
  Instruction *End =
      SplitBlockAndInsertIfThen(IsTooDeep, Start, /*Unreachable=*/true);
  BasicBlock *Block = End->getParent();
  End->eraseFromParent();
  leaveCheckedCode(forward(*Block, Checked, Original));
}

void defineWeakStandIn(Function &Original) {
  Function &Checked = checkedFunction(Original);
  Checked.setAttributes(Original.getAttributes());
  Checked.removeFnAttr(Attribute::Memory);
  Checked.setLinkage(GlobalValue::WeakAnyLinkage);
  leaveCheckedCode(
      forward(*BasicBlock::Create(Original.getContext(), "", &Checked), Checked,
              Original));
}

} // namespace gpubounds
