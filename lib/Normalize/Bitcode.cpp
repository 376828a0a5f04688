#include "Normalize/Bitcode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Linker/Linker.h"

using namespace llvm;

namespace gpubounds {

Expected<StringSet<>> functionsIn(ArrayRef<uint8_t> Bitcode) {
  LLVMContext Context;
  Expected<std::unique_ptr<Module>> Parsed =
      getLazyBitcodeModule({toStringRef(Bitcode), "gpubounds"}, Context);
  if (!Parsed)
    return Parsed.takeError();
  StringSet<> Names;
  for (const Function &F : **Parsed)
    if (!F.isDeclaration())
      Names.insert(F.getName());
  return Names;
}

/// Its value says whether the function was to be small.
constexpr StringLiteral IsHidden = "gpubounds-hidden-from-optimiser";

void hideFromOptimiser(Function &F) {
  F.addFnAttr(IsHidden, toStringRef(F.hasOptSize()));
  F.removeFnAttr(Attribute::OptimizeForSize);
  F.addFnAttr(Attribute::NoInline);
  F.addFnAttr(Attribute::OptimizeNone);
}

void showToBackEnd(Module &M) {
  for (Function &F : M)
    if (Attribute Mark = F.getFnAttribute(IsHidden); Mark.isValid()) {
      F.removeFnAttr(IsHidden);
      F.removeFnAttr(Attribute::OptimizeNone);
      if (Mark.getValueAsBool())
        F.addFnAttr(Attribute::OptimizeForSize);
    }
}

Error linkBitcode(Module &M, ArrayRef<uint8_t> Bitcode) {
  // Only the bodies that are linked are ever read.
  Expected<std::unique_ptr<Module>> Parsed =
      getLazyBitcodeModule({toStringRef(Bitcode), "gpubounds"}, M.getContext());
  if (!Parsed)
    return Parsed.takeError();
  Module &Ours = **Parsed;
  if (Ours.getTargetTriple().getArch() != M.getTargetTriple().getArch())
    return createStringError("this gpubounds was built for " +
                             Ours.getTargetTriple().str() + ", not for " +
                             M.getTargetTriple().str());
  // The user's flags and target win.
  Ours.setTargetTriple(M.getTargetTriple());
  Ours.setDataLayout(M.getDataLayout());
  for (NamedMDNode &Node : make_early_inc_range(Ours.named_metadata()))
    Ours.eraseNamedMetadata(&Node);
  for (Function &F : Ours)
    for (StringRef Name : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Name);
  DenseSet<const Function *> Earlier;
  for (const Function &F : M)
    if (!F.isDeclaration())
      Earlier.insert(&F);

  auto Internalise = [](Module &Into, const StringSet<> &Linked) {
    for (StringRef Name : Linked.keys())
      if (Function *F = Into.getFunction(Name); F && !F->isDeclaration()) {
        F->setComdat(nullptr);
        F->setLinkage(GlobalValue::InternalLinkage);
      }
  };
  if (Linker::linkModules(M, std::move(*Parsed), Linker::LinkOnlyNeeded,
                          Internalise))
    return createStringError("its support code clashes with this file");
  for (Function &F : M) {
    if (F.isDeclaration() || Earlier.contains(&F))
      continue;
    for (Instruction &I : instructions(F))
      I.setMetadata(LLVMContext::MD_tbaa, nullptr);
    if (F.hasFnAttribute(Attribute::Cold) &&
        F.hasFnAttribute(Attribute::NoInline))
      hideFromOptimiser(F);
  }
  return Error::success();
}

} // namespace gpubounds
