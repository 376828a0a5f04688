#include "Device/Registers.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

PreservedAnalyses KeepRegistersPass::run(Module &M, ModuleAnalysisManager &) {
  constexpr unsigned ManyInspections = 16;
  Function *Inspect = M.getFunction("__gpubounds_inspect");
  if (!Inspect)
    return PreservedAnalyses::all();
  DenseMap<Function *, unsigned> Counts;
  for (User *U : Inspect->users())
    if (auto *Call = dyn_cast<CallInst>(U))
      ++Counts[Call->getFunction()];
  for (auto [Variant, Count] : Counts)
    if (Count > ManyInspections && Variant->hasFnAttribute("nvvm.maxntid") &&
        !Variant->hasFnAttribute("nvvm.minctasm") &&
        !Variant->hasFnAttribute("nvvm.maxnreg"))
      Variant->addFnAttr("nvvm.minctasm", "1");
  return PreservedAnalyses::all();
}

} // namespace gpubounds
