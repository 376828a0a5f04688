#include "Instrument/Backend/Fallback.h"
#include "Analysis/Signature.h"
#include "Format/Encoding.h"
#include "Instrument/Backend/Registers.h"
#include "Instrument/Calls.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// Well below the limits on static shared memory and on constant memory,
/// whatever the layout.
constexpr uint64_t SurelyFits = 32 << 10;

/// What some code asks of the back end and of ptxas, which they may refuse.
struct Demands {
  Demands(Function &Root, bool ConstantsFit);
  /// Whether this builds wherever \p Original does.
  bool areMetBy(const Demands &Original) const;

  /// Inline PTX, the target's own instructions, and symbols of the program.
  SmallPtrSet<const Value *, 16> Uses;
  /// In the best layout, and in the worst.
  uint64_t LeastShared = 0, MostShared = 0;
  /// Something that may build in one function and not in its copy.
  bool IsFragile = false;

private:
  void add(const CallBase &Call);

  bool HasFewRegisters;
};

bool isOwn(const GlobalValue &Global) {
  return Global.getName().starts_with("__gpubounds");
}

bool worksOnAnyGpu(const Function &F) {
  constexpr StringLiteral Parts[] = {
      ".isspacep.",  ".membar.",   "tid.",       "ctaid.",
      ".laneid",     ".warpsize",  ".exit",      ".dynamic_smem_size",
      ".activemask", ".vote.any.", ".shfl.sync."};
  return F.isIntrinsic() &&
         (!F.isTargetIntrinsic() || any_of(Parts, [&](StringRef Part) {
           return F.getName().contains(Part);
         }));
}

uint64_t constantBytesIn(const Module &M) {
  uint64_t Bytes = 0;
  for (const GlobalVariable &Global : M.globals())
    if (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST)
      Bytes +=
          alignTo(M.getDataLayout().getTypeAllocSize(Global.getValueType()),
                  Global.getPointerAlignment(M.getDataLayout()));
  return Bytes;
}

/// A table of numbers, which the optimiser may have folded into the original.
bool isPlainData(const GlobalValue &Global, bool ConstantsFit) {
  const auto *Variable = dyn_cast<GlobalVariable>(&Global);
  return Variable && Variable->hasInitializer() &&
         !Variable->getInitializer()->needsRelocation() &&
         (Global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_CONST
              ? ConstantsFit
              : Global.getAddressSpace() <= NVPTXAS::ADDRESS_SPACE_GLOBAL);
}

void Demands::add(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
  const Function *Callee = Call.getCalledFunction();
  // ptxas can spill all but the operands of one instruction.
  constexpr unsigned FewOperands = 8;
  IsFragile |=
      HasFewRegisters && (Asm || (Callee && Callee->isTargetIntrinsic())) &&
      Call.arg_size() + Call.getType()->getNumContainedTypes() > FewOperands;
  if (!Asm)
    return;
  Uses.insert(Asm);
  StringRef Text = Asm->getAsmString().trim();
  // A copy may repeat a label or a declaration, leave an immediate unknown, and
  // has other names for its parameters.
  // Only some instructions bear a call of an inspection between them.
  bool IsScoped = Text.starts_with("{") && Text.ends_with("}");
  bool IsOneInstruction = Text.count(';') <= 1 && !Text.starts_with(".") &&
                          Text.count(':') == 2 * Text.count("::");
  IsFragile |= !(IsScoped || IsOneInstruction) || Text.contains("_param_") ||
               Text.contains("wgmma") || Text.contains("tcgen05") ||
               StringRef(Asm->getConstraintString()).find_first_of("ni") !=
                   StringRef::npos;
}

Demands::Demands(Function &Root, bool ConstantsFit)
    : HasFewRegisters(Root.getFnAttributeAsParsedInteger("nvvm.maxnreg", 64) <
                      64) {
  const DataLayout &DL = Root.getDataLayout();
  SmallVector<uint64_t> Arrays;
  Align Strictest;
  for (GlobalValue *Global : reachedFrom(&Root)) {
    auto *F = dyn_cast<Function>(Global);
    if (Global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED &&
        !Global->isDeclaration()) {
      Arrays.push_back(DL.getTypeAllocSize(Global->getValueType()));
      Strictest = std::max(Strictest, Global->getPointerAlignment(DL));
    }
    if (!isOwn(*Global) && !isPlainData(*Global, ConstantsFit) &&
        !(F && (!F->isDeclaration() || worksOnAnyGpu(*F))))
      Uses.insert(Global);
    if (!F || isHelper(*F))
      continue;
    for (Instruction &I : instructions(*F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        add(*Call);
  }
  for (uint64_t Bytes : Arrays)
    LeastShared += Bytes, MostShared += alignTo(Bytes, Strictest);
}

bool Demands::areMetBy(const Demands &Original) const {
  return !IsFragile &&
         MostShared <= std::max(SurelyFits, Original.LeastShared) &&
         all_of(Uses,
                [&](const Value *V) { return Original.Uses.contains(V); });
}

using Copies = MapVector<Function *, SmallVector<Function *, 2>>;

/// By original, the variants, and the checked functions that other files call.
Copies doubtfulCopies(Module &M, const Assembler &Tools) {
  Copies All;
  for (Function &F : M)
    if (Function *Original = originalOf(F))
      All[Original].push_back(&F);
    else if (Function *Checked =
                 M.getFunction(checkedFunctionSymbol(F.getName()));
             Checked && !F.isDeclaration() && !Checked->isDeclaration() &&
             !Checked->hasLocalLinkage())
      All[&F].push_back(Checked);
  if (Tools.isStrict())
    return All;
  bool ConstantsFit = constantBytesIn(M) <= SurelyFits;
  All.remove_if([&](const auto &One) {
    Demands Original(*One.first, ConstantsFit);
    return all_of(One.second, [&](Function *Copy) {
      return Demands(*Copy, ConstantsFit).areMetBy(Original);
    });
  });
  return All;
}

/// The descriptor's content gives the id in the names of all that was added.
void amendDescriptor(Module &M, ArrayRef<Function *> Unchecked) {
  GlobalVariable *Id = M.getNamedGlobal(IdSymbol);
  uint64_t Old = cast<ConstantInt>(Id->getInitializer())->getZExtValue();
  GlobalVariable *Stored = M.getNamedGlobal(descriptorSymbol(Old));
  std::string Problem;
  Descriptor D = *decode(
      cast<ConstantDataArray>(Stored->getInitializer())->getRawDataValues(),
      Problem);
  for (Kernel &K : concat<Kernel>(D.Kernels, D.Functions))
    if (is_contained(Unchecked, M.getFunction(K.Symbol)))
      K.dropVariants();
  std::string Encoded = encode(D);
  uint64_t New = descriptorId(Encoded);
  Stored->replaceInitializer(
      ConstantDataArray::getString(M.getContext(), Encoded, false));
  Id->setInitializer(ConstantInt::get(Id->getValueType(), New));
  for (GlobalValue &Global : M.global_values())
    if (isOwn(Global) && Global.getName().contains(utostr(Old))) {
      auto [Before, After] = Global.getName().split(utostr(Old));
      Global.setName((Before + utostr(New) + After).str());
    }
}

} // namespace

std::string runsUnchecked(const Function &Original, const Twine &Reason) {
  return ((isKernel(Original) ? "kernel " : "function ") +
          demangle(Original.getName()) + " will run unchecked, as " + Reason)
      .str();
}

std::vector<std::string> dropUnbuildableCopies(Module &M,
                                               const Assembler &Tools) {
  auto Builds = [&](ArrayRef<Function *> Roots) {
    return !errorToBool(Tools.assemble(M, Roots).takeError());
  };
  Copies Doubtful = doubtfulCopies(M, Tools);
  SmallVector<Function *> All, Unchecked;
  for (auto &[Original, Own] : Doubtful)
    append_range(All, Own);
  if (All.empty() || Builds(All))
    return {};

  std::vector<std::string> Messages;
  for (auto &[Original, Own] : Doubtful) {
    std::string Problem = toString(Tools.assemble(M, Own).takeError());
    // If the original fails too, the fault is the program's or the trial's.
    if (Problem.empty() || !Builds(Original))
      continue;
    Messages.push_back(runsUnchecked(
        *Original, "its checked copy does not compile: " + Problem));
    Unchecked.push_back(Original);
    for (Function *Copy : Own)
      if (isKernel(*Copy))
        Copy->eraseFromParent();
      else
        forwardToOriginal(*Copy, *Original);
  }
  if (!Unchecked.empty())
    amendDescriptor(M, Unchecked);
  return Messages;
}

} // namespace gpubounds
