#include "Instrument/Backend/Divisions.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {

/// A copy that only ptxas sees through.
static CallInst *hide(Value *V, Instruction *Before) {
  unsigned Bits = V->getType()->getIntegerBitWidth();
  auto *Move =
      InlineAsm::get(FunctionType::get(V->getType(), V->getType(), false),
                     "mov.b" + std::to_string(Bits) + " $0, $1;",
                     Bits == 64   ? "=l,l"
                     : Bits == 32 ? "=r,r"
                                  : "=h,h",
                     /*hasSideEffects=*/false);
  CallInst *Copy = IRBuilder<>(Before).CreateCall(Move, V);
  Copy->setDoesNotAccessMemory(), Copy->setDoesNotThrow();
  Copy->addFnAttr(Attribute::WillReturn);
  return Copy;
}

void hideDivisions(Module &M) {
  for (Function &F : M)
    for (Instruction &I : instructions(F)) {
      if (!I.isIntDivRem() || match(I.getOperand(1), m_StrictlyPositive()) ||
          !is_contained({16U, 32U, 64U}, I.getType()->getScalarSizeInBits()))
        continue;
      I.setOperand(1, hide(I.getOperand(1), &I));
      CallInst *Result = hide(&I, I.getNextNode());
      I.replaceUsesWithIf(Result,
                          [&](Use &U) { return U.getUser() != Result; });
    }
}

} // namespace gpubounds
