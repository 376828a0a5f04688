#include "Device/Registers.h"
#include "Analysis/Signature.h"
#include "Device/Assembler.h"
#include "Device/Variants.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral MostThreads = "nvvm.maxntid",
                        MostRegisters = "nvvm.maxnreg",
                        FewestBlocks = "nvvm.minctasm",
                        MayBeUnbounded = "gpubounds-may-be-unbounded",
                        VariantOf = "gpubounds-variant-of";

Function *originalOf(Function &Variant) {
  Attribute Name = Variant.getFnAttribute(VariantOf);
  return Name.isValid()
             ? Variant.getParent()->getFunction(Name.getValueAsString())
             : nullptr;
}

void setLaunchBounds(Function &Variant, StringRef Original, bool IsRelocatable,
                     bool HasStandIn) {
  Variant.addFnAttr(VariantOf, Original);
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

/// The most registers with which as many blocks fit on a multiprocessor as with
/// \p Used. Each of its quarters has 512 for a lane, and gives them in eights.
static unsigned mostForSameOccupancy(unsigned Used, const Function &Original) {
  constexpr unsigned Quarters = 4, PerLane = 512, Unit = 8;
  // Below this, spills were seen to cost more than occupancy gains.
  constexpr unsigned Least = 64, Most = 255;
  unsigned Warps = PerLane / alignTo(std::max(Used, Least), Unit);
  if (Original.hasFnAttribute(MostThreads)) {
    unsigned InBlock = divideCeil(mostThreads(Original), 32);
    Warps = divideCeil(std::max(Quarters * Warps / InBlock, 1u) * InBlock,
                       Quarters);
  }
  return std::min<unsigned>(alignDown(PerLane / Warps, Unit), Most);
}

static DenseMap<Function *, unsigned> countInspections(Module &M) {
  DenseMap<Function *, unsigned> Counts;
  for (Function &F : M)
    if (F.getName().starts_with("__gpubounds_inspect"))
      for (User *U : F.users())
        if (auto *Call = dyn_cast<CallInst>(U))
          ++Counts[Call->getFunction()];
  return Counts;
}

void finishVariants(Module &M, StringRef Ptxas) {
  constexpr unsigned ManyInspections = 16, ManyInstructions = 600;
  // ptxas can take minutes over a larger original, and would do so twice.
  constexpr unsigned MostAssembled = 20000;
  DenseMap<Function *, unsigned> Inspections = countInspections(M);
  SmallVector<std::pair<Function *, Function *>> Large;
  StringSet<> Originals;
  for (Function &F : M) {
    if (!F.hasFnAttribute(VariantOf))
      continue;
    // Two objects from one source have the same variants.
    F.setLinkage(GlobalValue::WeakODRLinkage);
    if (!F.hasFnAttribute(MostThreads) || F.hasFnAttribute(FewestBlocks) ||
        F.hasFnAttribute(MostRegisters))
      continue;
    Function *Original = originalOf(F);
    bool HasMany = Inspections.lookup(&F) > ManyInspections;
    // A block of 1,024 threads leaves 64 registers, where a GEMM takes 200.
    bool IsFreed = F.hasFnAttribute(MayBeUnbounded) &&
                   (HasMany || F.getInstructionCount() > ManyInstructions);
    if (IsFreed)
      F.removeFnAttr(MostThreads);
    // ptxas spills to fit in more blocks if that seems cheap beside the rest of
    // a kernel, and it counts each inspection as if it ran.
    else if (HasMany)
      F.addFnAttr(FewestBlocks, "1");
    if (Original && !F.hasOptNone() &&
        Original->getInstructionCount() <= MostAssembled &&
        (IsFreed || (HasMany && Original->hasFnAttribute(MostThreads)))) {
      Large.emplace_back(&F, Original);
      Originals.insert(Original->getName());
    }
  }

  // Left alone, a few more registers can halve the blocks that run at once.
  StringMap<unsigned> Used = countRegisters(M, Originals, Ptxas);
  for (auto [F, Original] : Large)
    if (unsigned Count = Used.lookup(Original->getName())) {
      F->removeFnAttr(MostThreads);
      F->removeFnAttr(FewestBlocks);
      F->addFnAttr(MostRegisters,
                   utostr(mostForSameOccupancy(Count, *Original)));
    }
}

} // namespace gpubounds
