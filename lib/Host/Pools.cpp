#include "Host/Pools.h"
#include "Normalize/Parts.h"

#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

/// The shim's name for a function of the region API, in C or C++, or "".
static StringRef shimNameOf(const Function &F) {
  if (F.use_empty())
    return "";
  return isFromHeader(F, "gpubounds_region_add") && F.arg_size() == 3
             ? "__gpubounds_region_add"
         : isFromHeader(F, "gpubounds_region_add_captured") && F.arg_size() == 3
             ? "__gpubounds_region_add_captured"
         : isFromHeader(F, "gpubounds_region_remove") && F.arg_size() == 1
             ? "__gpubounds_region_remove"
             : "";
}

bool usesRegions(const Module &M) {
  return any_of(M, [](const Function &F) { return !shimNameOf(F).empty(); });
}

/// The overloads that take a device, which the others call.
static void adaptCub(Function &F, SmallVectorImpl<CallBase *> &Calls) {
  constexpr unsigned Pointer = 2, Bytes = 3;
  StringRef Member = F.getName().split("22CachingDeviceAllocator").second;
  if (F.isDeclaration() || Member.empty() || !F.getName().contains("3cub"))
    return;
  IRBuilder<> B(F.getContext());
  auto CallShim = [&](StringRef Name, ArrayRef<Value *> Arguments) {
    SmallVector<Type *> Types;
    for (Value *Argument : Arguments)
      Types.push_back(Argument->getType());
    Calls.push_back(
        B.CreateCall(F.getParent()->getOrInsertFunction(
                         Name, FunctionType::get(B.getVoidTy(), Types, false)),
                     Arguments));
  };
  if (Member == "10DeviceFreeEiPv") {
    B.SetInsertPointPastAllocas(&F);
    CallShim("__gpubounds_region_remove", F.getArg(Pointer));
  } else if (Member.starts_with("14DeviceAllocateEiPPvm")) {
    for (BasicBlock &Block : F)
      if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator())) {
        B.SetInsertPoint(Return);
        CallShim(
            "__gpubounds_cub_allocated",
            {Return->getReturnValue(), F.getArg(Pointer), F.getArg(Bytes)});
      }
  }
}

SmallVector<CallBase *> connectPools(Module &M) {
  SmallVector<CallBase *> Calls;
  for (Function &F : M) {
    adaptCub(F, Calls);
    StringRef Name = shimNameOf(F);
    if (Name.empty())
      continue;
    for (User *U : F.users())
      if (auto *Call = dyn_cast<CallBase>(U);
          Call && Call->getCalledFunction() == &F)
        Calls.push_back(Call);
    F.replaceAllUsesWith(
        M.getOrInsertFunction(Name, F.getFunctionType()).getCallee());
  }
  // One that could be inlined must have a line, if its caller has lines.
  for (CallBase *Call : Calls)
    if (DISubprogram *Scope = Call->getFunction()->getSubprogram();
        Scope && !Call->getDebugLoc())
      Call->setDebugLoc(
          DILocation::get(M.getContext(), Scope->getLine(), 0, Scope));
  return Calls;
}

} // namespace gpubounds
