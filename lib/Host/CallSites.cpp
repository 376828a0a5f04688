#include "Host/CallSites.h"
#include "Host/Calls.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/ADT/StringMap.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

static SetVector<CallBase *> callsLeadingTo(Module &M,
                                            ArrayRef<CallBase *> Targets) {
  SetVector<CallBase *> Calls(Targets.begin(), Targets.end());
  // <<<>>> on a function pointer calls a stub that is not known here.
  if (Function *Push = M.getFunction("__cudaPushCallConfiguration"))
    for (User *U : Push->users())
      if (auto *Configure = dyn_cast<CallBase>(U))
        for (Instruction &I : instructions(*Configure->getFunction()))
          if (auto *Call = dyn_cast<CallBase>(&I))
            if (Function *Callee = Call->getCalledFunction();
                Call->isIndirectCall() ||
                (Callee && Callee->getName().contains("__device_stub__")))
              Calls.insert(Call);

  SmallPtrSet<Function *, 32> Seen;
  for (size_t I = 0; I < Calls.size(); ++I)
    if (Function *Caller = Calls[I]->getFunction(); Seen.insert(Caller).second)
      for (Use &U : Caller->uses())
        if (auto *Call = dyn_cast<CallBase>(U.getUser());
            Call && Call->isCallee(&U))
          Calls.insert(Call);
  return Calls;
}

/// Empty for a call that the user did not write.
static std::string textOf(CallBase &Call, SourceMap &Sources) {
  Function &Caller = *Call.getFunction();
  if (Caller.getName().contains("__device_stub__"))
    return "";
  const DILocation *Frame = Sources.userFrame(Call);
  if (Frame && Sources.isInSystemHeader(*Frame))
    return "";
  Location Where = Sources.locate(Call);
  Where.Column = 0;
  return Frame ? Where.str()
               : demangle(Caller.getName()) + " in " + Where.str();
}

std::string markCallSites(Module &M, ArrayRef<CallBase *> Targets,
                          SourceMap &Sources) {
  IRBuilder<> B(M.getContext());
  Type *Void = B.getVoidTy(), *Int = B.getInt32Ty();
  std::string Texts;
  StringMap<unsigned> Offsets;
  DenseMap<Function *, Value *> DepthIn;
  SmallPtrSet<BasicBlock *, 16> Handlers;
  Cycles Recursion = findCycles(M);
  for (CallBase *Call : callsLeadingTo(M, Targets)) {
    std::string Text = textOf(*Call, Sources);
    const Function *Cycle = Recursion.lookup(Call->getFunction());
    if (Text.empty() || Call->isMustTailCall() ||
        (Cycle && Cycle == Recursion.lookup(Call->getCalledFunction())))
      continue;
    auto [Site, IsNew] = Offsets.try_emplace(Text, Texts.size());
    if (IsNew)
      Texts += Text + '\0';

    Value *&Depth = DepthIn[Call->getFunction()];
    if (!Depth) {
      B.SetInsertPointPastAllocas(Call->getFunction());
      B.SetCurrentDebugLocation(Call->getDebugLoc());
      Depth =
          B.CreateCall(M.getOrInsertFunction("__gpubounds_call_depth", Int));
    }
    B.SetInsertPoint(Call);
    B.CreateCall(
        M.getOrInsertFunction("__gpubounds_enter_call", Void, Int, Int),
        {Depth, B.getInt32(Site->second)});
    SmallVector<Instruction *, 2> Exits{afterReturn(*Call)};
    if (auto *Invoke = dyn_cast<InvokeInst>(Call);
        Invoke && Handlers.insert(Invoke->getUnwindDest()).second)
      Exits.push_back(&*Invoke->getUnwindDest()->getFirstInsertionPt());
    for (Instruction *Exit : Exits) {
      B.SetInsertPoint(Exit);
      B.CreateCall(M.getOrInsertFunction("__gpubounds_leave_call", Void, Int),
                   Depth);
    }
  }
  return Texts;
}

} // namespace gpubounds
