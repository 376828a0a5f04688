#include "Device/Registers.h"
#include "Analysis/Signature.h"
#include "Device/Variants.h"

#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral MostThreads = "nvvm.maxntid",
                        MostRegisters = "nvvm.maxnreg",
                        FewestBlocks = "nvvm.minctasm",
                        MayBeUnbounded = "gpubounds-may-be-unbounded";

void setLaunchBounds(Function &Variant, bool IsRelocatable, bool HasStandIn) {
  constexpr StringLiteral Limits[] = {MostThreads, "nvvm.reqntid",
                                      MostRegisters, FewestBlocks};
  // The device linker refuses a call of a function that has more registers than
  // the kernel may have.
  if (IsRelocatable && callsProgram(Variant)) {
    for (StringRef Name : Limits)
      Variant.removeFnAttr(Name);
    return;
  }
  if (any_of(Limits,
             [&](StringRef Name) { return Variant.hasFnAttribute(Name); }))
    return;
  // Checks take registers, which must not lower the largest block that runs.
  Variant.addFnAttr(MostThreads, "1024");
  if (HasStandIn)
    Variant.addFnAttr(MayBeUnbounded);
}

PreservedAnalyses FinishVariantsPass::run(Module &M, ModuleAnalysisManager &) {
  constexpr unsigned ManyInspections = 16, ManyInstructions = 600;
  DenseMap<Function *, unsigned> Inspections;
  for (Function &F : M)
    if (F.getName().starts_with("__gpubounds_inspect"))
      for (User *U : F.users())
        if (auto *Call = dyn_cast<CallInst>(U))
          ++Inspections[Call->getFunction()];

  for (Function &F : M) {
    // Two objects from one source have the same variants.
    if (isKernel(F) && F.getName().starts_with("__gpubounds_"))
      F.setLinkage(GlobalValue::WeakODRLinkage);
    bool HasMany = Inspections.lookup(&F) > ManyInspections;
    // A block of 1,024 threads leaves 64 registers, where a GEMM takes 200.
    if (F.hasFnAttribute(MayBeUnbounded) &&
        (HasMany || F.getInstructionCount() > ManyInstructions))
      F.removeFnAttr(MostThreads);
    // ptxas spills to fit in more blocks if that seems cheap beside the rest of
    // a kernel, and it counts each inspection as if it ran.
    if (HasMany && F.hasFnAttribute(MostThreads) &&
        !F.hasFnAttribute(FewestBlocks) && !F.hasFnAttribute(MostRegisters))
      F.addFnAttr(FewestBlocks, "1");
  }
  return PreservedAnalyses::all();
}

} // namespace gpubounds
