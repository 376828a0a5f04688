#include "Analysis/CallEffects.h"

#include "llvm/IR/InlineAsm.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

using Accesses = SmallVector<Access, 2>;

Access typedAccess(Instruction &I, AccessKind Kind, Value *Pointer,
                   Type *Accessed) {
  return {&I, &I, Kind, Pointer,
          ConstantInt::get(Type::getInt64Ty(I.getContext()),
                           I.getDataLayout().getTypeStoreSize(Accessed))};
}

static Accesses unchecked(CallBase &Call, StringRef Reason) {
  return {{&Call, &Call, AccessKind::Call, nullptr, nullptr, {{}, Reason}}};
}

static bool isPointer(const Use &U) { return U->getType()->isPointerTy(); }

bool isLibraryRoutine(const Function &Callee) {
  return Callee.getName().starts_with("__nv_") && Callee.hasLocalLinkage();
}

bool isWorthInlining(const Function &Callee) {
  return !isLibraryRoutine(Callee) ||
         (Callee.size() == 1 &&
          all_of(Callee.getFunctionType()->subtypes(),
                 [](Type *T) { return T->isIntegerTy(); }));
}

/// sincos, frexp and their kin store one value through each pointer.
static Accesses ofLibraryRoutine(CallBase &Call, Function &Callee) {
  Accesses Result;
  for (Argument &Param : Callee.args()) {
    if (!Param.getType()->isPointerTy() || Param.use_empty())
      continue;
    auto *Store = dyn_cast<StoreInst>(Param.user_back());
    if (!Store || Store->getPointerOperand() != &Param)
      return unchecked(Call, "a math routine uses the pointer");
    Result.push_back(typedAccess(Call, AccessKind::Write,
                                 Call.getArgOperand(Param.getArgNo()),
                                 Store->getValueOperand()->getType()));
  }
  return Result;
}

static Accesses ofIntrinsic(IntrinsicInst &Call) {
  if (auto *Block = dyn_cast<MemIntrinsic>(&Call)) {
    Accesses Result;
    if (auto *Copy = dyn_cast<MemTransferInst>(Block))
      Result.push_back({&Call, &Call, AccessKind::Read, Copy->getRawSource(),
                        Copy->getLength()});
    Result.push_back({&Call, &Call, AccessKind::Write, Block->getRawDest(),
                      Block->getLength()});
    return Result;
  }
  StringRef Name = Call.getCalledFunction()->getName();
  if (!Name.consume_front("llvm.nvvm."))
    return {};
  for (StringRef Texture : {"tex.", "tld4.", "suld.", "sust."})
    if (Name.starts_with(Texture))
      return unchecked(Call, "it uses a texture or a surface");
  if (Call.doesNotAccessMemory() || none_of(Call.args(), isPointer) ||
      Name.starts_with("prefetch"))
    return {};
  if (Name.starts_with("atomic.") || Name.starts_with("ldu."))
    return {typedAccess(
        Call, Name.starts_with("ldu.") ? AccessKind::Read : AccessKind::Atomic,
        Call.getArgOperand(0), Call.getType())};
  return unchecked(Call, "the extent of this builtin is not known");
}

Accesses accessesOfCall(CallBase &Call) {
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&Call))
    return ofIntrinsic(*Intrinsic);
  if (auto *Asm = dyn_cast<InlineAsm>(Call.getCalledOperand()))
    return StringRef(Asm->getAsmString()).contains('[')
               ? unchecked(Call, "it is inline assembly")
               : Accesses();
  Function *Callee = Call.getCalledFunction();
  if (!Callee)
    return unchecked(Call, "the function is called through a pointer");
  if (isLibraryRoutine(*Callee))
    return ofLibraryRoutine(Call, *Callee);
  if (Call.doesNotAccessMemory() ||
      is_contained(
          {"vprintf", "__assertfail", "malloc", "free", "__nvvm_reflect"},
          Callee->getName()))
    return {};
  return unchecked(Call, Callee->isDeclaration()
                             ? "the function is defined in another file"
                             : "the function is recursive or too large");
}

} // namespace gpubounds
