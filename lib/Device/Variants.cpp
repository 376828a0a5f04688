#include "Device/Variants.h"
#include "Analysis/CallEffects.h"

#include "llvm/IR/Constants.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned FixedExtras = 2, ExtrasPerBuffer = 2;

bool KernelVariant::isPossible(const KernelAccesses &Kernel) {
  const DataLayout &DL = Kernel.Clean.getDataLayout();
  uint64_t Bytes = 0;
  for (const Argument &Param : Kernel.Clean.args()) {
    Type *T =
        Param.hasByValAttr() ? Param.getParamByValType() : Param.getType();
    Align Alignment =
        std::max(DL.getABITypeAlign(T), Param.getParamAlign().valueOrOne());
    Bytes = alignTo(Bytes, Alignment) + DL.getTypeAllocSize(T);
  }
  size_t Buffers = count_if(Kernel.Pointers.objects(), [](const Object &O) {
    return O.Kind == ObjectKind::Buffer;
  });
  Bytes = alignTo(Bytes, 8) + 8 * (FixedExtras + ExtrasPerBuffer * Buffers);

  unsigned Ptx = 0;
  Kernel.Clean.getFnAttribute("target-features")
      .getValueAsString()
      .split("+ptx")
      .second.consumeInteger(10, Ptx);
  return Bytes <= (Ptx >= 81 ? 32764 : 4096);
}

/// Gives the variant its own __shared__ arrays. With a second user they would
/// be optimised and laid out differently in the original.
void KernelVariant::separateSharedMemory() {
  SmallVector<const Constant *> Work;
  for (Instruction &I : instructions(Kernel.Clean)) {
    // A function that is still called knows only the original's arrays.
    if (auto *Call = dyn_cast<CallBase>(&I); Call && !Call->isInlineAsm()) {
      Function *Callee = Call->getCalledFunction();
      if (!Callee || !(Callee->isIntrinsic() || isLibraryRoutine(*Callee) ||
                       accessesOfCall(*Call).empty()))
        return;
    }
    for (Value *Operand : I.operands())
      if (isa<ConstantExpr, GlobalVariable>(Operand))
        Work.push_back(cast<Constant>(Operand));
  }
  while (!Work.empty()) {
    const Constant *C = Work.pop_back_val();
    const auto *Global = dyn_cast<GlobalVariable>(C);
    if (isa<ConstantExpr>(C)) {
      for (const Value *Operand : C->operands())
        Work.push_back(cast<Constant>(Operand));
    } else if (Global && !Global->isDeclaration() && !Map.count(Global) &&
               Global->getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
      auto *Own = new GlobalVariable(
          *Copy->getParent(), Global->getValueType(), false,
          GlobalValue::InternalLinkage, UndefValue::get(Global->getValueType()),
          "__gpubounds_shared", nullptr, GlobalValue::NotThreadLocal,
          Global->getAddressSpace());
      Own->setAlignment(Global->getAlign());
      Map[Global] = Own;
    }
  }
}

KernelVariant::KernelVariant(KernelAccesses &Kernel) : Kernel(Kernel) {
  Function &Clean = Kernel.Clean;
  unsigned NumExtras = FixedExtras;
  for (auto [Index, O] : enumerate(Kernel.Pointers.objects()))
    if (O.Kind == ObjectKind::Buffer) {
      FirstExtraOfBuffer[Index] = NumExtras;
      NumExtras += ExtrasPerBuffer;
    }
  SmallVector<Type *> Params(Clean.getFunctionType()->params());
  Params.append(NumExtras, Type::getInt64Ty(Clean.getContext()));
  Copy =
      Function::Create(FunctionType::get(Clean.getReturnType(), Params, false),
                       GlobalValue::InternalLinkage, "", Clean.getParent());
  for (auto [Old, New] : zip_first(Clean.args(), Copy->args()))
    Map[&Old] = &New;
  separateSharedMemory();
  SmallVector<ReturnInst *> Returns;
  CloneFunctionInto(Copy, &Clean, Map,
                    CloneFunctionChangeType::LocalChangesOnly, Returns);
  Copy->setLinkage(GlobalValue::WeakODRLinkage);

  // Checks take registers, which must not lower the largest block that runs.
  if (none_of(
          ArrayRef<StringRef>{"nvvm.maxntid", "nvvm.reqntid", "nvvm.maxnreg"},
          [&](StringRef Name) { return Copy->hasFnAttribute(Name); }))
    Copy->addFnAttr("nvvm.maxntid", "1024");
}

Value *KernelVariant::operator()(Value *InClean) {
  return MapValue(InClean, Map, RF_NoModuleLevelChanges);
}

Value *KernelVariant::extra(unsigned Index) const {
  return Copy->getArg(Kernel.Clean.arg_size() + Index);
}

Value *KernelVariant::bytesBefore(unsigned Buffer) const {
  return extra(FirstExtraOfBuffer.at(Buffer));
}

Value *KernelVariant::bufferBytes(unsigned Buffer) const {
  return extra(FirstExtraOfBuffer.at(Buffer) + 1);
}

} // namespace gpubounds
