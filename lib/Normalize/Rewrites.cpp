#include "Normalize/Rewrites.h"
#include "Normalize/SharedTables.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Transforms/Scalar/ScalarizeMaskedMemIntrin.h"
#include "llvm/Transforms/Scalar/Scalarizer.h"

using namespace llvm;

namespace gpubounds {

#ifdef NDEBUG
constexpr bool Verifies = false;
#else
constexpr bool Verifies = true;
#endif

void verifyAfter(StringRef Step, const Function &F) {
  if (Verifies && verifyFunction(F, &errs()))
    reportFatalInternalError("gpubounds: " + Step + " broke " + F.getName());
}

void verifyAfter(StringRef Step, const Module &M) {
  if (Verifies && verifyModule(M, &errs()))
    reportFatalInternalError("gpubounds: " + Step + " broke " + M.getName());
}

/// Gives each lane of a masked vector access a branch.
static bool expandMaskedAccesses(Function &F, FunctionAnalysisManager &FAM) {
  if (none_of(instructions(F), [](Instruction &I) {
        auto *Call = dyn_cast<IntrinsicInst>(&I);
        return Call &&
               Call->getCalledFunction()->getName().starts_with("llvm.masked.");
      }))
    return false;
  FAM.invalidate(F, PreservedAnalyses::none());
  FAM.invalidate(F, ScalarizeMaskedMemIntrinPass().run(F, FAM));
  FAM.invalidate(F, ScalarizerPass().run(F, FAM));
  return true;
}

std::optional<Rewrite> rewriteNamed(StringRef Wanted) {
  return StringSwitch<std::optional<Rewrite>>(Wanted)
#define REWRITE(Id, Name, ...) .Case(Name, Rewrite::Id)
#include "Normalize/Rewrites.def"
      .Default(std::nullopt);
}

bool apply(Rewrite Step, Function &F, FunctionAnalysisManager &FAM) {
  auto Verified = [&](StringRef Name, bool Changed) {
    if (Changed)
      verifyAfter(Name, F);
    return Changed;
  };
  switch (Step) {
#define REWRITE(Id, Name, ...)                                                 \
  case Rewrite::Id:                                                            \
    return Verified(Name, (__VA_ARGS__));
#include "Normalize/Rewrites.def"
  }
  llvm_unreachable("it is not a rewrite");
}

} // namespace gpubounds
