#pragma once

#include "llvm/ADT/SetVector.h"
#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/Transforms/Utils/Local.h"

namespace gpubounds {

/// Erases what neither an effect nor anything that \p Stays needs, cycles of
/// phis too. Unlike LLVM's own pass, it leaves every branch.
inline void eraseUnneeded(llvm::Function &F,
                          llvm::function_ref<bool(llvm::Instruction &)> Stays) {
  using namespace llvm;
  SetVector<Instruction *> Needed;
  for (Instruction &I : instructions(F))
    if (Stays(I) || !wouldInstructionBeTriviallyDead(&I))
      Needed.insert(&I);
  for (size_t Next = 0; Next < Needed.size();)
    for (Value *Operand : Needed[Next++]->operand_values())
      if (auto *I = dyn_cast<Instruction>(Operand))
        Needed.insert(I);
  for (Instruction &I : make_early_inc_range(instructions(F)))
    if (!Needed.contains(&I)) {
      I.replaceAllUsesWith(PoisonValue::get(I.getType()));
      I.eraseFromParent();
    }
}

} // namespace gpubounds
