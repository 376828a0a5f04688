#include "Instrument/Backend/Fallback.h"
#include "Analysis/Signature.h"
#include "Format/Encoding.h"
#include "Instrument/Backend/Registers.h"
#include "Instrument/Calls.h"
#include "Instrument/Versioning/ExactCopy.h"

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

/// What some code asks of the back end and of ptxas, which they may refuse.
struct Demands {
  explicit Demands(ArrayRef<Function *> Roots);
  /// Whether this builds wherever \p Original does.
  bool areMetBy(const Demands &Original) const;

  /// Inline PTX, the target's own instructions, and symbols of the program.
  SmallPtrSet<const Value *, 16> Uses;
  uint64_t SharedBytes = 0;
  /// Something that may build in one function and not in its copy.
  bool IsFragile = false;

private:
  void add(const CallBase &Call);
};

bool isOwn(const GlobalValue &Global) {
  return Global.getName().starts_with("__gpubounds");
}

bool worksOnAnyGpu(const Function &F) {
  return F.isIntrinsic() &&
         (!F.isTargetIntrinsic() || F.getName().contains(".isspacep.") ||
          F.getName().contains(".membar.") || F.getName().contains("tid.") ||
          F.getName().contains("ctaid.") ||
          F.getName().ends_with(".dynamic_smem_size"));
}

void Demands::add(const CallBase &Call) {
  const auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand());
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

Demands::Demands(ArrayRef<Function *> Roots) {
  for (GlobalValue *Global : reachedFrom(Roots)) {
    auto *F = dyn_cast<Function>(Global);
    if (Global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED)
      SharedBytes += alignTo(
          Global->getDataLayout().getTypeAllocSize(Global->getValueType()),
          Global->getPointerAlignment(Global->getDataLayout()));
    if (!isOwn(*Global) && !(F && (!F->isDeclaration() || worksOnAnyGpu(*F))))
      Uses.insert(Global);
    if (!F || isHelper(*F))
      continue;
    // With an exact copy, it has no instruction that needs many registers.
    IsFragile |= F->hasFnAttribute("nvvm.maxnreg") && !exactCopyOf(*F) &&
                 F->getFnAttributeAsParsedInteger("nvvm.maxnreg") < 64;
    for (Instruction &I : instructions(*F))
      if (auto *Call = dyn_cast<CallBase>(&I))
        add(*Call);
  }
}

bool Demands::areMetBy(const Demands &Original) const {
  // Well below the limit on static shared memory, whatever the layout.
  constexpr uint64_t SurelyFits = 32 << 10;
  return !IsFragile && SharedBytes <= SurelyFits &&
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
  All.remove_if([](const auto &One) {
    return all_of(One.second, [Original = Demands(One.first)](Function *Copy) {
      return Demands(Copy).areMetBy(Original);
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
