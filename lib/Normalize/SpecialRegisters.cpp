#include "Normalize/Rewrites.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpubounds {

Value *mapToRank(Value *Address, Value *Rank, bool IsGeneric,
                 IRBuilderBase &B) {
  Type *Given = Address->getType();
  Value *Mapped = B.CreateIntrinsic(
      IsGeneric ? Intrinsic::nvvm_mapa : Intrinsic::nvvm_mapa_shared_cluster,
      {B.CreateBitOrPointerCast(
           Address, B.getPtrTy(IsGeneric ? 0 : NVPTXAS::ADDRESS_SPACE_SHARED)),
       Rank});
  return B.CreateBitOrPointerCast(Mapped, Given);
}

static void exposeMapping(CallInst &Call, StringRef Text) {
  SmallVector<StringRef> Parts;
  if (Call.arg_size() != 2 ||
      Call.getType() != Call.getArgOperand(0)->getType() ||
      !Call.getArgOperand(1)->getType()->isIntegerTy(32) ||
      !Regex("^[[:space:]]*mapa(\\.shared::cluster)?\\.u(32|64)[[:space:]]+"
             "\\$0, *\\$1, *\\$2;[[:space:]]*$")
           .match(Text, &Parts) ||
      !(Call.getType()->isIntegerTy() ||
        (Parts[1].empty() &&
         Call.getType() == PointerType::getUnqual(Call.getContext()))))
    return;
  IRBuilder<> B(&Call);
  Call.replaceAllUsesWith(mapToRank(
      Call.getArgOperand(0), Call.getArgOperand(1), Parts[1].empty(), B));
  Call.eraseFromParent();
}

void exposeSpecialRegisters(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Call->isInlineAsm())
      continue;
    StringRef Text = cast<InlineAsm>(Call->getCalledOperand())->getAsmString();
    if (!Call->arg_empty() || !Call->getType()->isIntegerTy(32)) {
      exposeMapping(*Call, Text);
      continue;
    }
    SmallVector<StringRef> Parts;
    if (!Regex("^[[:space:]]*mov\\.[usb]32 +\\$0, *"
               "%(laneid|cluster_ctarank|n?(tid|ctaid)\\.[xyz]);[[:space:]]*$")
             .match(Text, &Parts))
      continue;
    std::string Name = Parts[1].str();
    replace(Name, '_', '.');
    Call->replaceAllUsesWith(IRBuilder<>(Call).CreateIntrinsic(
        Intrinsic::lookupIntrinsicID("llvm.nvvm.read.ptx.sreg." + Name), {}));
    Call->eraseFromParent();
  }
}

} // namespace gpubounds
