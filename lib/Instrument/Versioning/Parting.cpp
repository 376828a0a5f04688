#include "Instrument/Versioning/Parting.h"
#include "Analysis/CallEffects.h"
#include "Analysis/Waiting.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpubounds {

Meeting meetingAt(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  const Function *Callee = Call ? Call->getCalledFunction() : nullptr;
  if (!Call || (Callee && isLibraryRoutine(*Callee)))
    return Meeting::None;
  StringRef Name = Call->getCalledOperand()->getName();
  auto IsOneOf = [&](std::initializer_list<StringRef> Families) {
    StringRef Own = Name;
    return Own.consume_front("llvm.nvvm.") &&
           any_of(Families,
                  [&](StringRef Family) { return Own.starts_with(Family); });
  };
  if (IsOneOf({"shfl.sync.", "vote.", "match.", "redux."}))
    return Meeting::Exchange;
  if (IsOneOf({"bar.warp.", "activemask", "wmma.", "mma.", "ldmatrix."}))
    return Meeting::WholeWarp;
  // LLVM does not mark all of the tensor cores' operations as convergent.
  return Call->isConvergent() || Name.contains("mma") || Name.contains("matrix")
             ? Meeting::Unknown
             : Meeting::None;
}

/// ptxas miscompiles copies whose threads take turns. They would at a barrier
/// or a shuffle, and it also has them yield at an atomic or a volatile read.
static bool mayPart(const Instruction &I) {
  const auto *Call = dyn_cast<CallBase>(&I);
  if (I.isVolatile() || I.isAtomic())
    return false;
  if (!Call)
    return !isa<AllocaInst>(I) || cast<AllocaInst>(I).isStaticAlloca();
  if (Call->isInlineAsm())
    return !Call->isConvergent() && !isOrdered(I);
  if (entersProgram(*Call))
    return false;
  StringRef Name = Call->getCalledFunction()->getName();
  const auto *Builtin = dyn_cast<IntrinsicInst>(Call);
  if (!Builtin)
    return Name != "malloc" && Name != "free";
  return meetingAt(I) == Meeting::None &&
         (Call->onlyReadsMemory() || Call->doesNotReturn() ||
          isa<MemIntrinsic>(Call) || Builtin->isAssumeLikeIntrinsic());
}

bool threadsMayPart(const Function &Clean) {
  return !mayWaitForOtherBlocks(Clean) && all_of(instructions(Clean), mayPart);
}

} // namespace gpubounds
