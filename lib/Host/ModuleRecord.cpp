#include "Host/ModuleRecord.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gpubounds {

static Constant *privateConstant(Module &M, Constant *Content,
                                 const Twine &Name = "") {
  return new GlobalVariable(M, Content->getType(), true,
                            GlobalValue::InternalLinkage, Content, Name);
}

/// Builds an abi::ModuleRecord.
static Constant *describeModule(Module &M, const Registration &Kernels,
                                StringRef CallSites) {
  IRBuilder<> B(M.getContext());
  Constant *Null = ConstantPointerNull::get(B.getPtrTy());
  auto Text = [&](StringRef Bytes) {
    return B.CreateGlobalString(Bytes, "", 0, &M);
  };
  std::string Descriptors;
  for (std::string_view One : Kernels.Descriptors)
    Descriptors += One;
  SmallVector<Constant *> Stubs;
  if (!Descriptors.empty())
    for (auto [Stub, Symbol] : Kernels.Stubs)
      Stubs.append({Stub, Text(Symbol)});

  Constant *Anchor = Null, *GetFunction = Null;
  if (!Stubs.empty())
    Anchor = registerAnchor(M);
  if (!Stubs.empty() || M.getFunction(AddStubName)) {
    GetFunction = cast<Constant>(
        M.getOrInsertFunction("cudaGetFuncBySymbol", B.getInt32Ty(),
                              B.getPtrTy(), B.getPtrTy())
            .getCallee());
  }
  Constant *Table = privateConstant(
      M, ConstantArray::get(ArrayType::get(B.getPtrTy(), Stubs.size()), Stubs),
      "__gpubounds_stubs");
  return privateConstant(
      M,
      ConstantStruct::getAnon(
          {Text(Descriptors), B.getInt64(Descriptors.size()), Text(CallSites),
           B.getInt64(CallSites.size()), Table, B.getInt64(Stubs.size() / 2),
           Anchor, GetFunction}),
      ModuleRecordName);
}

void registerModule(Module &M, const Registration &Kernels, StringRef CallSites,
                    StringRef RuntimePath) {
  Constant *Record = describeModule(M, Kernels, CallSites);
  // Before the program's own constructors, which may allocate or launch.
  constexpr int Early = 101, Default = 65535;
  IRBuilder<> B(M.getContext());
  Function *Constructor = Function::Create(
      FunctionType::get(B.getVoidTy(), false), GlobalValue::InternalLinkage,
      "__gpubounds_constructor", M);
  B.SetInsertPoint(BasicBlock::Create(M.getContext(), "", Constructor));
  B.CreateCall(M.getOrInsertFunction("__gpubounds_add_module", B.getVoidTy(),
                                     B.getPtrTy(), B.getPtrTy()),
               {Record, B.CreateGlobalString(RuntimePath)});
  B.CreateRetVoid();
  appendToGlobalCtors(M, Constructor, Early);
  // With this priority, dlclose runs it before CUDA unloads the module.
  appendToGlobalDtors(
      M,
      cast<Function>(
          M.getOrInsertFunction("__gpubounds_remove_module", B.getVoidTy())
              .getCallee()),
      Default);
}

} // namespace gpubounds
