#include "Instrument/Versioning/Parting.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Waiting.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpubounds {

/// The two copies' machine code writes to the same uniform registers, so they
/// must not take turns. They would at a barrier or a shuffle, and ptxas also
/// has threads yield to each other at an atomic or a volatile read.
static bool mayPart(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (I.isVolatile() || I.isAtomic())
    return false;
  if (!Call)
    return !isa<AllocaInst>(I) || cast<AllocaInst>(I).isStaticAlloca();
  if (Call->isInlineAsm() || entersProgram(*Call))
    return false;
  StringRef Name = Call->getCalledFunction()->getName();
  const auto *Builtin = dyn_cast<IntrinsicInst>(Call);
  if (!Builtin)
    return Name != "malloc" && Name != "free";
  // LLVM does not mark all of the tensor cores' operations as convergent.
  if (Call->isConvergent() || Name.contains("mma") || Name.contains("matrix"))
    return false;
  return Call->onlyReadsMemory() || Call->doesNotReturn() ||
         isa<MemIntrinsic>(Call) || Builtin->isAssumeLikeIntrinsic();
}

bool threadsMayPart(const Function &Clean) {
  return !mayWaitForOtherBlocks(Clean) && all_of(instructions(Clean), mayPart);
}

} // namespace gpubounds
