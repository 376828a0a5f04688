#include "Analysis/Deciding.h"

#include "llvm/IR/Function.h"
#include "llvm/IR/Instructions.h"

using namespace llvm;

namespace gpubounds {

SmallPtrSet<Instruction *, 32>
decidingInstructions(const KernelAccesses &Kernel,
                     ArrayRef<const Access *> Checked) {
  SmallVector<Value *> Work;
  for (const Access *A : Checked) {
    Work.append({A->Pointer, A->Length, A->Predicate, A->Rank});
    for (const SubObject &Part : A->Within)
      Work.append({Part.Entry, Part.Into, Part.Bytes});
  }
  for (BasicBlock &Block : Kernel.Clean)
    Work.push_back(Block.getTerminator());
  for (const Access &A : Kernel.All)
    if (!A.Pointer)
      Work.push_back(A.First);
  SmallPtrSet<Instruction *, 32> Deciding;
  while (!Work.empty())
    if (auto *I = dyn_cast_or_null<Instruction>(Work.pop_back_val());
        I && !isa<LoadInst>(I) && Deciding.insert(I).second)
      append_range(Work, I->operand_values());
  return Deciding;
}

} // namespace gpubounds
