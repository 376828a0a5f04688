#include "Host/HostPass.h"
#include "Host/CallSites.h"
#include "Host/Calls.h"
#include "Host/LaunchChecker.h"
#include "Host/ModuleRecord.h"
#include "Host/Origins/Origins.h"
#include "Host/Pools.h"
#include "Host/Registration.h"
#include "Host/Shim.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpubounds {

bool usesCuda(Module &M) {
  return any_of(M, isCudaCall) || usesRegions(M) ||
         !readRegistration(M).Descriptors.empty();
}

static SmallVector<CallBase *> directCalls(Function &F) {
  SmallVector<CallBase *> Calls;
  for (Use &U : F.uses())
    if (auto *Call = dyn_cast<CallBase>(U.getUser());
        Call && Call->isCallee(&U) && !Call->isMustTailCall() &&
        Call->getFunctionType() == F.getFunctionType())
      Calls.push_back(Call);
  return Calls;
}

/// The linker may keep a template's stub from a file built without the plugin.
static void launchThroughPrivateStubs(const Registration &Kernels) {
  for (Function *Stub : make_first_range(Kernels.Stubs)) {
    SmallVector<CallBase *> Calls = directCalls(*Stub);
    if (Calls.empty() || !Stub->isWeakForLinker())
      continue;
    ValueToValueMapTy Map;
    Function *Private = CloneFunction(Stub, Map);
    Private->setComdat(nullptr);
    Private->setLinkage(GlobalValue::InternalLinkage);
    for (CallBase *Call : Calls)
      Call->setCalledFunction(Private);
  }
}

/// A kernel that is called through a plain pointer has no configuration, and
/// clang's stub launches it with what is on the stack. Checks change that, and
/// a stray stream would crash the process. With zeros, the launch is refused.
static void clearConfigurations(Module &M) {
  Function *Pop = M.getFunction("__cudaPopCallConfiguration");
  if (!Pop)
    return;
  for (CallBase *Call : directCalls(*Pop)) {
    IRBuilder<> B(Call);
    for (Value *Argument : Call->args())
      if (auto *Slot = dyn_cast<AllocaInst>(Argument))
        B.CreateStore(Constant::getNullValue(Slot->getAllocatedType()), Slot);
  }
}

/// Gives the texts of the call sites.
static std::string rewriteCalls(Module &M, const StringSet<> &InShim,
                                SourceMap &Sources) {
  SmallVector<Function *> Used;
  SmallVector<CallBase *> Calls = traceOrigins(M);
  append_range(Calls, connectPools(M));
  for (Function &F : M)
    if (isCudaCall(F)) {
      Used.push_back(&F);
      append_range(Calls, directCalls(F));
    }
  std::string CallSites = markCallSites(M, Calls, Sources);
  IRBuilder<> B(M.getContext());
  for (Function *F : Used) {
    Constant *Name =
        B.CreateGlobalString(F->getName().split('_').first, "", 0, &M);
    for (CallBase *Call : directCalls(*F)) {
      B.SetInsertPoint(afterReturn(*Call));
      B.CreateCall(M.getOrInsertFunction("__gpubounds_after_call",
                                         B.getVoidTy(), B.getInt32Ty(),
                                         B.getPtrTy()),
                   {Call, Name});
    }
    // Its address too, as a smart pointer may take that for its deleter.
    if (std::string Wrapper = wrapperOf(*F); InShim.contains(Wrapper))
      F->replaceAllUsesWith(
          M.getOrInsertFunction(Wrapper, F->getFunctionType()).getCallee());
  }
  return CallSites;
}

Error instrumentHost(Module &M, FunctionAnalysisManager &FAM,
                     const HostOptions &Options, Solver &Z3, SourceMap &Sources,
                     Diagnostics &Out) {
  if (M.getNamedGlobal(ModuleRecordName))
    return Error::success();
  Registration Kernels = readRegistration(M);
  if (!Kernels.Stubs.empty() && Kernels.Descriptors.empty())
    Out.limitation("the kernels of " + M.getSourceFileName() +
                   " will run unchecked: their GPU code is "
                   "bitcode, or was built without the plugin");
  if (Options.Warnings != WarningLevel::None)
    checkLaunches(M, FAM, Kernels, Options.Warnings, Z3, Sources, Out);
  clearConfigurations(M);
  launchThroughPrivateStubs(Kernels);
  Expected<StringSet<>> InShim = shimFunctions();
  if (!InShim)
    return InShim.takeError();
  std::string CallSites = rewriteCalls(M, *InShim, Sources);
  registerModule(M, Kernels, CallSites, Options.RuntimePath);
  return linkShim(M);
}

} // namespace gpubounds
