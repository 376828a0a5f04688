#include "Normalize/Rewrites.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpubounds {

void exposeSpecialRegisters(Function &F) {
  for (Instruction &I : make_early_inc_range(instructions(F))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call || !Call->isInlineAsm() || !Call->arg_empty() ||
        !Call->getType()->isIntegerTy(32))
      continue;
    SmallVector<StringRef> Parts;
    if (!Regex("^[[:space:]]*mov\\.[usb]32 +\\$0, *"
               "%(laneid|n?(tid|ctaid)\\.[xyz]);[[:space:]]*$")
             .match(cast<InlineAsm>(Call->getCalledOperand())->getAsmString(),
                    &Parts))
      continue;
    Call->replaceAllUsesWith(IRBuilder<>(Call).CreateIntrinsic(
        Intrinsic::lookupIntrinsicID(
            ("llvm.nvvm.read.ptx.sreg." + Parts[1]).str()),
        {}));
    Call->eraseFromParent();
  }
}

} // namespace gpubounds
