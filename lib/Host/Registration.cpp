#include "Host/Registration.h"
#include "Format/Descriptor.h"
#include "Format/FatBinary.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

using namespace llvm;

namespace gpubounds {

// The operands of __cudaRegisterFunction, and under -fgpu-rdc the members of
// an offloading entry.
constexpr unsigned CallStub = 1, CallName = 2, CallDeviceName = 3;
constexpr unsigned EntryStub = 4, EntryName = 5;

static SmallVector<CallBase *> registeringCalls(Module &M) {
  SmallVector<CallBase *> Calls;
  if (Function *Globals = M.getFunction("__cuda_register_globals"))
    for (BasicBlock &Block : *Globals)
      for (Instruction &I : Block)
        if (auto *Call = dyn_cast<CallBase>(&I);
            Call &&
            Call->getCalledOperand()->getName() == "__cudaRegisterFunction")
          Calls.push_back(Call);
  return Calls;
}

static SmallVector<GlobalVariable *> kernelEntries(Module &M) {
  SmallVector<GlobalVariable *> Entries;
  for (GlobalVariable &Global : M.globals())
    if (Global.getName().starts_with(".offloading.entry.") &&
        Global.hasInitializer() &&
        isa_and_nonnull<Function>(
            Global.getInitializer()->getAggregateElement(EntryStub)))
      Entries.push_back(&Global);
  return Entries;
}

Registration readRegistration(Module &M) {
  Registration Result;
  auto Add = [&](Value *Stub, Value *Name) {
    StringRef Symbol;
    if (isa<Function>(Stub) && getConstantStringInfo(Name, Symbol))
      Result.Stubs[cast<Function>(Stub)] = Symbol;
  };
  for (CallBase *Call : registeringCalls(M))
    Add(Call->getArgOperand(CallStub), Call->getArgOperand(CallName));
  for (GlobalVariable *Entry : kernelEntries(M))
    Add(Entry->getInitializer()->getAggregateElement(EntryStub),
        Entry->getInitializer()->getAggregateElement(EntryName));

  for (GlobalVariable &Global : M.globals())
    if (Global.hasInitializer() &&
        is_contained({".nv_fatbin", "__nv_relfatbin", ".llvm.offloading"},
                     Global.getSection()))
      if (auto *Bytes = dyn_cast<ConstantDataArray>(Global.getInitializer()))
        for (const std::string &Found :
             descriptorsIn(Bytes->getRawDataValues()))
          if (!is_contained(Result.Descriptors, Found))
            Result.Descriptors.push_back(Found);
  return Result;
}

Constant *registerAnchor(Module &M) {
  IRBuilder<> B(M.getContext());
  auto *Symbol =
      new GlobalVariable(M, B.getInt8Ty(), false, GlobalValue::InternalLinkage,
                         B.getInt8(0), "__gpubounds_anchor_symbol");
  GlobalVariable *Name = B.CreateGlobalString(AnchorSymbol, "", 0, &M);
  if (SmallVector<CallBase *> Calls = registeringCalls(M); !Calls.empty()) {
    auto *Call = cast<CallBase>(Calls[0]->clone());
    Call->insertBefore(Calls[0]->getIterator());
    Call->setArgOperand(CallStub, Symbol);
    Call->setArgOperand(CallName, Name);
    Call->setArgOperand(CallDeviceName, Name);
    return Symbol;
  }

  GlobalVariable *Model = kernelEntries(M)[0];
  SmallVector<Constant *> Members;
  for (Value *Member : Model->getInitializer()->operands())
    Members.push_back(cast<Constant>(Member));
  Members[EntryStub] = Symbol;
  Members[EntryName] = Name;
  auto *Type = cast<StructType>(Model->getValueType());
  auto *Entry = new GlobalVariable(M, Type, true, GlobalValue::InternalLinkage,
                                   ConstantStruct::get(Type, Members),
                                   "__gpubounds_anchor_entry");
  Entry->setSection(Model->getSection());
  Entry->setAlignment(Model->getAlign());
  appendToCompilerUsed(M, Entry);
  return Symbol;
}

} // namespace gpubounds
