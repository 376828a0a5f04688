#include "Normalize/Bitcode.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Bitcode/BitcodeReader.h"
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

Error linkBitcode(Module &M, ArrayRef<uint8_t> Bitcode) {
  Expected<std::unique_ptr<Module>> Parsed =
      parseBitcodeFile({toStringRef(Bitcode), "gpubounds"}, M.getContext());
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
  for (Function &F : Ours) {
    for (StringRef Name : {"target-cpu", "target-features", "tune-cpu"})
      F.removeFnAttr(Name);
    for (BasicBlock &Block : F)
      for (Instruction &I : Block)
        I.setMetadata(LLVMContext::MD_tbaa, nullptr);
  }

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
  return Error::success();
}

} // namespace gpubounds
