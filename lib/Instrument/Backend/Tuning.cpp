#include "Instrument/Backend/Tuning.h"
#include "Instrument/Backend/MergedExits.h"
#include "Instrument/Backend/Registers.h"
#include "Instrument/Backend/Unrolling.h"
#include "Instrument/Versioning/ExactCopy.h"
#include "Instrument/Versioning/SpareArrays.h"

#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

/// Loads from the read-only cache need this. The optimiser cannot tell it of a
/// pointer whose address is compared or handed over.
static void keepReadOnly(Function &Variant, const Function &Original) {
  for (auto [Own, Known] : zip_first(Original.args(), Variant.args()))
    if (Own.hasNoAliasAttr() && Own.onlyReadsMemory() &&
        !Known.onlyReadsMemory())
      Known.addAttr(Attribute::ReadOnly);
}

void tuneVariants(Module &M, FunctionAnalysisManager &FAM) {
  for (Function &Variant : M) {
    Function *Original = originalOf(Variant);
    if (!Original || Variant.hasOptNone())
      continue;
    unrollLikeOriginal(Variant, *Original, FAM);
    keepReadOnly(Variant, *Original);
    if (Function *Copy = exactCopyOf(Variant)) {
      dropNeedlessSpares(Variant);
      mergeExits(Variant, *Copy);
      FAM.invalidate(Variant, PreservedAnalyses::none());
    }
  }
  dropUnsetBytes(M);
}

} // namespace gpubounds
