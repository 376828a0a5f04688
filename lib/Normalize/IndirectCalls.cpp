#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/InstrTypes.h"
#include "llvm/Transforms/Utils/CallPromotionUtils.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral FallbackMark = "gpubounds.fallback";
constexpr size_t MostTargets = 32;

bool isPromotionFallback(const CallBase &Call) {
  return Call.isIndirectCall() && Call.hasMetadata(FallbackMark);
}

bool promoteIndirectCalls(Function &F, ArrayRef<Function *> Targets) {
  SmallVector<CallBase *> Calls;
  for (Instruction &I : instructions(F))
    if (auto *Call = dyn_cast<CallBase>(&I);
        Call && Call->isIndirectCall() && !isPromotionFallback(*Call))
      Calls.push_back(Call);

  bool Changed = false;
  for (CallBase *Call : Calls) {
    SmallVector<Function *> Fitting =
        filter_to_vector(Targets, [&](Function *Target) {
          return Target->getFunctionType() == Call->getFunctionType() &&
                 isLegalToPromote(*Call, Target);
        });
    if (Fitting.empty() || Fitting.size() > MostTargets)
      continue;
    for (Function *Target : Fitting)
      promoteCallWithIfThenElse(*Call, Target);
    Call->setMetadata(FallbackMark, MDNode::get(F.getContext(), {}));
    Changed = true;
  }
  return Changed;
}

} // namespace gpubounds
