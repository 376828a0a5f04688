#include "Instrument/Backend/Registers.h"
#include "Analysis/Signature.h"
#include "Analysis/Waiting.h"
#include "Instrument/Variants.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/Regex.h"

using namespace llvm;

namespace gpubounds {

constexpr StringLiteral MostThreads = "nvvm.maxntid",
                        ExactThreads = "nvvm.reqntid",
                        MostRegisters = "nvvm.maxnreg",
                        FewestBlocks = "nvvm.minctasm",
                        MayBeUnbounded = "gpubounds-may-be-unbounded",
                        KeepsOccupancy = "gpubounds-keeps-occupancy",
                        VariantOf = "gpubounds-variant-of";

Function *originalOf(Function &Variant) {
  Attribute Name = Variant.getFnAttribute(VariantOf);
  return Name.isValid()
             ? Variant.getParent()->getFunction(Name.getValueAsString())
             : nullptr;
}

void keepRegistersFixed(Function &Copy) {
  Regex Statement("(@[^ \t]+[ \t]+)?setmaxnreg\\.[^;]*;");
  for (Instruction &I : make_early_inc_range(instructions(Copy))) {
    auto *Call = dyn_cast<CallInst>(&I);
    if (!Call)
      continue;
    if (auto *Asm = dyn_cast<InlineAsm>(Call->getCalledOperand())) {
      std::string Text = Asm->getAsmString().str();
      while (Statement.match(Text))
        Text = Statement.sub("", Text);
      Call->setCalledOperand(InlineAsm::get(
          Asm->getFunctionType(), Text, Asm->getConstraintString(),
          Asm->hasSideEffects(), Asm->isAlignStack(), Asm->getDialect(),
          Asm->canThrow()));
    } else if (Call->getCalledOperand()->getName().starts_with(
                   "llvm.nvvm.setmaxnreg")) {
      Call->eraseFromParent();
    }
  }
}

void setLaunchBounds(KernelVariant &Copy, const Kernel &Original,
                     bool IsRelocatable, bool HasStandIn) {
  Function &Variant = Copy.function();
  Variant.addFnAttr(VariantOf, Original.Symbol);
  keepRegistersFixed(Variant);
  constexpr StringLiteral Limits[] = {MostThreads, ExactThreads, MostRegisters,
                                      FewestBlocks};
  // ptxas fits the functions of the checks to a limit, as they are internal.
  if ((Original.MayWait || maySignalOtherKernels(Copy.Kernel.Clean)) &&
      !(IsRelocatable && callsProgram(Copy.Kernel.Clean)))
    return Variant.addFnAttr(KeepsOccupancy);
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

/// A multiprocessor has quarters, each with this many registers for a lane. It
/// gives them in units.
constexpr unsigned Quarters = 4, PerLane = 512, Unit = 8;
/// No GPU runs more threads at once with fewer registers than this.
constexpr unsigned ForFullOccupancy = 32;

/// The most registers with which as many blocks fit on a multiprocessor as with
/// \p Used, if a block has \p Threads threads. With 0, it may have any number.
static unsigned mostForSameOccupancy(unsigned Used, unsigned Threads) {
  constexpr unsigned Most = 255;
  unsigned Warps = PerLane / alignTo(std::max(Used, ForFullOccupancy), Unit);
  if (unsigned InBlock = divideCeil(Threads, 32))
    Warps = divideCeil(std::max(Quarters * Warps / InBlock, 1u) * InBlock,
                       Quarters);
  return std::min<unsigned>(alignDown(PerLane / Warps, Unit), Most);
}

static bool limitsThreads(const Function &F) {
  return F.hasFnAttribute(MostThreads) || F.hasFnAttribute(ExactThreads);
}

static void limitRegisters(Function &Variant, unsigned Count) {
  Variant.removeFnAttr(MostThreads);
  Variant.removeFnAttr(FewestBlocks);
  Variant.addFnAttr(MostRegisters, utostr(Count));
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

void finishVariants(Module &M, const Assembler &Tools) {
  constexpr unsigned ManyInspections = 16, ManyInstructions = 600;
  // ptxas can take minutes over a larger original, and would do so twice.
  constexpr unsigned MostAssembled = 20000;
  DenseMap<Function *, unsigned> Inspections = countInspections(M);
  SmallVector<std::pair<Function *, Function *>> Large, Waiting;
  SetVector<Function *> Originals;
  for (Function &F : M) {
    if (!F.hasFnAttribute(VariantOf))
      continue;
    // Two objects from one source have the same variants.
    F.setLinkage(GlobalValue::WeakODRLinkage);
    Function *Original = originalOf(F);
    if (Original && F.hasFnAttribute(KeepsOccupancy)) {
      Waiting.emplace_back(&F, Original);
      Originals.insert(Original);
      continue;
    }
    if (!limitsThreads(F) || F.hasFnAttribute(FewestBlocks) ||
        F.hasFnAttribute(MostRegisters))
      continue;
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
    // The device linker decides the registers of relocatable code.
    if (Original && !F.hasOptNone() && !Tools.IsRelocatable &&
        Original->getInstructionCount() <= MostAssembled &&
        (IsFreed || (HasMany && limitsThreads(*Original)))) {
      Large.emplace_back(&F, Original);
      Originals.insert(Original);
    }
  }

  StringMap<unsigned> Used;
  if (!Originals.empty() && !Tools.Ptxas.empty())
    consumeError(Tools.assemble(M, Originals.getArrayRef()).moveInto(Used));
  // Left alone, a few more registers can halve the blocks that run at once.
  // Below this many, spills were seen to cost more than occupancy gains.
  constexpr unsigned Least = 64;
  for (auto [F, Original] : Large)
    if (unsigned Count = Used.lookup(Original->getName()))
      limitRegisters(*F, mostForSameOccupancy(std::max(Count, Least),
                                              limitsThreads(*Original)
                                                  ? mostThreads(*Original)
                                                  : 0));
  // With no count, this gives the limit that suits any original.
  for (auto [F, Original] : Waiting)
    limitRegisters(*F,
                   mostForSameOccupancy(Used.lookup(Original->getName()), 0));
}

} // namespace gpubounds
