#include "Host/Origins/Origins.h"
#include "Format/Abi.h"
#include "Host/Origins/Tracer.h"
#include "Normalize/Parts.h"

#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned LargestCopied = 300;

bool OriginTracer::isStub(const Function *F) {
  return !F || F->getName().contains("__device_stub__");
}

Value *OriginTracer::number(uint64_t N, unsigned Bits) {
  return ConstantInt::get(IntegerType::get(M.getContext(), Bits), N);
}

Value *OriginTracer::keyOf(const Function *F) {
  return number(isStub(F) ? 1 : xxh3_64bits(F->getName()) | 1);
}

bool OriginTracer::mayHaveNotes(const Function &F) {
  auto [It, IsNew] = MayHaveNotes.try_emplace(&F);
  if (IsNew)
    It->second = !Recursion.contains(&F) && !F.isPresplitCoroutine() &&
                 !F.callsFunctionThatReturnsTwice();
  return It->second;
}

AllocaInst *OriginTracer::newLocal(Function &F, size_t Bytes) {
  Traced.insert(&F);
  IRBuilder<> B(&F.getEntryBlock().front());
  return B.CreateAlloca(
      ArrayType::get(B.getInt64Ty(), Bytes / sizeof(uint64_t)));
}

CallInst *OriginTracer::callShim(Instruction &Before, StringRef Name,
                                 ArrayRef<Value *> Arguments) {
  IRBuilder<> B(&Before);
  // One that could be inlined must have a line, if its caller has lines.
  if (DISubprogram *Scope = Before.getFunction()->getSubprogram();
      Scope && !Before.getDebugLoc())
    B.SetCurrentDebugLocation(DILocation::get(M.getContext(), 0, 0, Scope));
  SmallVector<Type *> Types;
  for (Value *Argument : Arguments)
    Types.push_back(Argument->getType());
  return B.CreateCall(
      M.getOrInsertFunction(("__gpubounds_" + Name).str(),
                            FunctionType::get(B.getVoidTy(), Types, false)),
      Arguments);
}

static bool mayBeCopied(const Function &F) {
  return !F.isDeclaration() && !F.isInterposable() && !F.isVarArg() &&
         F.getInstructionCount() <= LargestCopied &&
         none_of(F, [](const BasicBlock &Block) {
           return Block.hasAddressTaken() || Block.getTerminatingMustTailCall();
         });
}

Function *OriginTracer::ownCopy(Function *Callee) {
  if (Function *Known = Copies.lookup(Callee))
    return Known;
  if (!Callee || !mayBeCopied(*Callee) || !mayHaveNotes(*Callee))
    return nullptr;
  Function *Copy = Callee;
  if (!Traced.contains(Callee)) {
    ValueToValueMapTy Map;
    Copy = CloneFunction(Callee, Map);
    Copy->setComdat(nullptr);
    Copy->setLinkage(GlobalValue::InternalLinkage);
  }
  Copies[Copy] = Copy;
  return Copies[Callee] = Copy;
}

void OriginTracer::traceLaunch(CallBase &Launch, unsigned ListArgument) {
  const DataLayout &DL = M.getDataLayout();
  auto SlotAt = [&](Value *Pointer) {
    APInt Offset(64, 0);
    Value *Whole = Pointer->stripAndAccumulateConstantOffsets(DL, Offset, true);
    return std::pair(Whole, Offset.getZExtValue() / sizeof(void *));
  };
  auto [List, First] = SlotAt(Launch.getArgOperand(ListArgument));
  if (!isa<AllocaInst>(List) || First)
    return;
  // The holders that the list ever leads to, with their parameters.
  SmallSetVector<std::pair<uint64_t, Value *>, 8> Known;
  SmallVector<StoreInst *> Stores;
  for (Instruction &I : instructions(*Launch.getFunction()))
    if (auto *Store = dyn_cast<StoreInst>(&I);
        Store && SlotAt(Store->getPointerOperand()).first == List)
      Stores.push_back(Store);
  for (StoreInst *Store : Stores)
    if (Value *Holder = Memory.holderAt(Store->getValueOperand());
        Holder && tableOf(*Holder) != Null)
      Known.insert({SlotAt(Store->getPointerOperand()).second, Holder});
  if (Known.empty())
    return;
  AllocaInst *All = newLocal(*Launch.getFunction(),
                             (Known.size() + 1) * sizeof(abi::ArgumentOrigins));
  IRBuilder<> B(&Launch);
  auto At = [&](size_t Index) {
    return B.CreatePtrAdd(All, number(Index * sizeof(abi::ArgumentOrigins)));
  };
  for (auto [Index, Named] : enumerate(Known)) {
    auto [Param, Holder] = Named;
    callShim(Launch, "list",
             {At(Index), number(Param), List, tableOf(*Holder),
              B.CreatePtrToInt(Holder, B.getInt64Ty())});
  }
  B.CreateStore(number(0), At(Known.size()));
  callShim(Launch, "launching", All);
}

void OriginTracer::finish() {
  DenseSet<std::pair<CallBase *, Argument *>> Passed, Loans;
  for (bool Changed = true; std::exchange(Changed, false);) {
    while (!Later.empty())
      Later.pop_back_val()();
    auto Serve = [&](ArrayRef<Argument *> Params, auto &Done, auto Give) {
      for (Argument *Param : to_vector(Params))
        for (User *U : to_vector(Param->getParent()->users()))
          if (auto *Call = dyn_cast<CallBase>(U);
              Call && Call->getCalledFunction() == Param->getParent() &&
              Done.insert({Call, Param}).second)
            (this->*Give)(*Call, Param->getArgNo()), Changed = true;
    };
    Serve(Demanded.getArrayRef(), Passed, &OriginTracer::pass);
    Serve(Borrowed.getArrayRef(), Loans, &OriginTracer::lend);
  }
  for (auto [Argument, Table] : Writers)
    if (!Lent.contains(Argument))
      for (Instruction *Exit : exitsOf(*cast<CallBase>(Argument->getUser())))
        forgetWrites(*Exit, *Argument, Table, Null);
}

/// And other calls through pointers that stand beside a <<<>>>.
static SetVector<CallBase *> launchesThroughPointers(Module &M) {
  SetVector<CallBase *> Calls;
  SmallPtrSet<Function *, 8> Seen;
  if (Function *Push = M.getFunction("__cudaPushCallConfiguration"))
    for (User *U : Push->users())
      if (auto *Configure = dyn_cast<CallBase>(U);
          Configure && Seen.insert(Configure->getFunction()).second)
        for (Instruction &I : instructions(*Configure->getFunction()))
          if (auto *Call = dyn_cast<CallBase>(&I);
              Call && Call->isIndirectCall() && Call->getType()->isVoidTy())
            Calls.insert(Call);
  return Calls;
}

/// A constructor that is defined outside its class is called by another name.
static void callAliasees(Module &M) {
  for (GlobalAlias &Alias : M.aliases())
    if (auto *F = dyn_cast<Function>(Alias.getAliasee());
        F && !Alias.isInterposable() && F->hasExactDefinition())
      Alias.replaceUsesWithIf(F, [](Use &U) {
        auto *Call = dyn_cast<CallBase>(U.getUser());
        return Call && Call->isCallee(&U);
      });
}

/// Whether nothing but \p Launches ever reads the addresses in \p List.
static bool isOnlyLaunched(Value &List,
                           ArrayRef<std::pair<CallBase *, unsigned>> Launches) {
  return all_of(List.uses(), [&](Use &U) {
    User *By = U.getUser();
    return isa<GetElementPtrInst>(By) ? isOnlyLaunched(*By, Launches)
           : isa<StoreInst>(By)
               ? U.getOperandNo() == 1
               : isa<LifetimeIntrinsic, MemSetInst>(By) ||
                     is_contained(Launches, std::pair(dyn_cast<CallBase>(By),
                                                      U.getOperandNo()));
  });
}

SmallVector<CallBase *> OriginTracer::run() {
  callAliasees(M);
  Recursion = findCycles(M);
  SmallVector<std::pair<CallBase *, unsigned>> Launches;
  for (Function &F : M) {
    // Also the templates of cuda_runtime.h, which hand the list on.
    auto Is = [&](StringRef Name) {
      return isFromHeader(F, Name) || F.getName() == Name.str() + "_ptsz";
    };
    bool IsEx = Is("cudaLaunchKernelExC");
    if (unsigned List = IsEx ? 2 : F.arg_size() - 3;
        List < F.arg_size() &&
        (IsEx || Is("cudaLaunchKernel") || Is("cudaLaunchCooperativeKernel")))
      for (User *U : F.users())
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledFunction() == &F)
          Launches.emplace_back(Call, List);
    // A kernel of another file.
    if (F.isDeclaration() && isStub(&F))
      for (Argument &Param : F.args())
        if (abi::hasSlot(Param.getArgNo()) && Param.getType()->isPointerTy())
          (Param.hasByValAttr() ? Borrowed : Demanded).insert(&Param);
  }
  for (auto [Call, List] : Launches)
    if (Value *Whole = getUnderlyingObject(Call->getArgOperand(List));
        isa<AllocaInst>(Whole) && isOnlyLaunched(*Whole, Launches))
      Memory.Lists.insert(Whole);
  for (CallBase *Call : launchesThroughPointers(M))
    for (unsigned I = 0; I < Call->arg_size() && abi::hasSlot(I); ++I)
      if (Call->isByValArgument(I))
        lend(*Call, I);
      else if (Call->getArgOperand(I)->getType()->isPointerTy())
        pass(*Call, I);
  for (auto [Call, List] : Launches)
    traceLaunch(*Call, List);
  finish();
  return std::move(Reporting);
}

SmallVector<CallBase *> traceOrigins(Module &M) {
  return OriginTracer(M).run();
}

} // namespace gpubounds
