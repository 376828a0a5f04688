// Each pointer that may reach a launch gets an abi::PointerOrigin on the stack.
// So does each local variable that holds one. The shim's functions fill them.
#include "Host/Origins.h"
#include "Format/Abi.h"
#include "Host/CallSites.h"
#include "Normalize/Parts.h"

#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DebugInfoMetadata.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/SaveAndRestore.h"
#include "llvm/Support/xxhash.h"
#include "llvm/Transforms/Utils/Cloning.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr unsigned Deepest = 200, LargestCopied = 300;

bool isStub(const Function *F) {
  return !F || F->getName().contains("__device_stub__");
}

class Tracer {
public:
  explicit Tracer(Module &M)
      : M(M),
        Null(ConstantPointerNull::get(PointerType::getUnqual(M.getContext()))) {
  }

  void traceLaunch(CallBase &Launch, unsigned ListArgument);
  /// Has each call of its function pass the origin of \p Param.
  void demand(Argument &Param) { Demanded.insert(&Param); }
  void finish();

  void pass(CallBase &Call, unsigned Argument);

  SmallVector<CallBase *> Reporting;
  /// The launches' lists of arguments.
  DenseSet<const Value *> Lists;

private:
  /// Null if there is nothing to know but the pointer itself.
  Value *originOf(Value *Pointer);
  /// The same, for a pointer that is stepped from \p Pointer at \p At.
  Value *baseOf(Value *Pointer, Instruction &At);
  Value *find(Value *Pointer);
  Value *ofCall(CallBase &Call);
  bool isPointerVariable(const Value *V) const;
  Value *noteOf(AllocaInst &Variable);
  void traceWrites(AllocaInst &Variable, Value *Note);
  Function *tracedCopy(Function *Callee);

  AllocaInst *newOrigins(Function &F, unsigned Count = 1);
  CallInst *callShim(Instruction &Before, StringRef Name,
                     ArrayRef<Value *> Arguments);
  Value *number(uint64_t N, unsigned Bits = 64) {
    return ConstantInt::get(IntegerType::get(M.getContext(), Bits), N);
  }
  /// All kernels' stubs have one, as a launch may go through a pointer.
  Value *keyOf(const Function *F) {
    return number(isStub(F) ? 1 : xxh3_64bits(F->getName()) | 1);
  }

  Module &M;
  Value *Null;
  DenseMap<Value *, Value *> Origins, Notes;
  DenseMap<Function *, Function *> Copies;
  /// Those that have origins in them.
  DenseSet<Function *> Traced;
  SetVector<Argument *> Demanded;
  DenseSet<std::pair<CallBase *, Argument *>> Passed;
  SmallVector<std::function<void()>> Later;
  unsigned Depth = 0;
};

AllocaInst *Tracer::newOrigins(Function &F, unsigned Count) {
  Traced.insert(&F);
  IRBuilder<> B(&F.getEntryBlock().front());
  return B.CreateAlloca(ArrayType::get(
      B.getInt64Ty(), Count * sizeof(abi::PointerOrigin) / sizeof(uint64_t)));
}

CallInst *Tracer::callShim(Instruction &Before, StringRef Name,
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

/// As in a + (b - a), which means to land in another buffer.
bool mayHoldDistance(GetElementPtrInst &Step) {
  constexpr size_t MostSteps = 256;
  SmallSetVector<Value *, 8> Seen(from_range,
                                  drop_begin(Step.operand_values()));
  for (size_t Next = 0; Next < Seen.size(); ++Next) {
    Value *V = Seen[Next];
    if (isa<PtrToIntOperator>(V) || Next == MostSteps)
      return true;
    if (isa<BinaryOperator, CastInst, PHINode, SelectInst, LoadInst>(V))
      Seen.insert_range(cast<User>(V)->operand_values());
    if (isa<AllocaInst>(V))
      for (User *U : V->users())
        if (auto *Store = dyn_cast<StoreInst>(U);
            Store && Store->getValueOperand()->getType()->isIntegerTy())
          Seen.insert(Store->getValueOperand());
  }
  return false;
}

/// A function of CUDA's, or its template in cuda_runtime.h.
bool allocates(const Function &F) {
  constexpr StringLiteral Names[] = {"cudaMalloc",      "cudaMallocAsync",
                                     "cudaMallocHost",  "cudaMallocManaged",
                                     "cudaMallocPitch", "cudaHostAlloc"};
  return any_of(Names, [&](StringRef Name) { return isFromHeader(F, Name); });
}

/// at::TensorBase::data_ptr, and its kin.
bool givesTensorData(const Function &F) {
  return F.getName().starts_with("_ZNK2at10TensorBase") &&
         F.getName().contains("data_ptr") && F.arg_size() == 1;
}

/// Not one that a reference may reach, and give the same address with no part.
bool Tracer::isPointerVariable(const Value *V) const {
  const auto *Local = dyn_cast<AllocaInst>(V);
  return Local && Local->getAllocatedType()->isPointerTy() &&
         Local->isStaticAlloca() && !Local->isArrayAllocation() &&
         none_of(Local->users(), [&](const User *U) {
           const auto *Store = dyn_cast<StoreInst>(U);
           return Store && Store->getValueOperand() == V &&
                  !Lists.contains(
                      getUnderlyingObject(Store->getPointerOperand()));
         });
}

void Tracer::traceWrites(AllocaInst &Variable, Value *Note) {
  for (User *U : to_vector(Variable.users())) {
    if (auto *Store = dyn_cast<StoreInst>(U);
        Store && Store->getPointerOperand() == &Variable &&
        Store->getValueOperand()->getType() == Null->getType()) {
      Value *From = originOf(Store->getValueOperand());
      callShim(*Store, "put",
               {Note, number(1), Store->getValueOperand(), From});
    }
    auto *Call = dyn_cast<CallBase>(U);
    if (!Call || Call->isMustTailCall() || Call->isLifetimeStartOrEnd())
      continue;
    Function *Callee = Call->getCalledFunction();
    IRBuilder<> B(afterReturn(*Call));
    if (Callee && Call->getArgOperand(0) == &Variable && allocates(*Callee))
      callShim(*B.GetInsertPoint(), "allocated",
               {Note, B.CreateLoad(Null->getType(), &Variable)});
    else
      B.CreateStore(number(0), Note);
  }
}

Value *Tracer::noteOf(AllocaInst &Variable) {
  Value *&Note = Notes[&Variable];
  if (!Note) {
    AllocaInst *New = newOrigins(*Variable.getFunction());
    IRBuilder<>(&*Variable.getParent()->getFirstNonPHIOrDbgOrAlloca())
        .CreateStore(number(0), Note = New);
    Later.emplace_back([this, &Variable, New] { traceWrites(Variable, New); });
  }
  return Note;
}

bool mayBeCopied(const Function &F) {
  return !F.isDeclaration() && !F.isInterposable() && !F.isVarArg() &&
         F.getInstructionCount() <= LargestCopied &&
         none_of(F, [](const BasicBlock &Block) {
           return Block.hasAddressTaken() || Block.getTerminatingMustTailCall();
         });
}

/// Gives a function that passes on the origin of its result. That is a copy, so
/// that other callers pay nothing, unless it is traced already.
Function *Tracer::tracedCopy(Function *Callee) {
  if (!Callee || !mayBeCopied(*Callee))
    return nullptr;
  if (Function *Known = Copies.lookup(Callee))
    return Known;
  Function *Copy = Callee;
  if (!Traced.contains(Callee)) {
    ValueToValueMapTy Map;
    Copy = CloneFunction(Callee, Map);
    Copy->setComdat(nullptr);
    Copy->setLinkage(GlobalValue::InternalLinkage);
  }
  Copies[Copy] = Copy;
  Copies[Callee] = Copy;
  Later.emplace_back([this, Copy] {
    for (BasicBlock &Block : *Copy)
      if (auto *Return = dyn_cast<ReturnInst>(Block.getTerminator()))
        if (Value *From = originOf(Return->getReturnValue()); From != Null)
          callShim(
              *Return, "pass",
              {number(0, 32), keyOf(Copy), Return->getReturnValue(), From});
  });
  return Copy;
}

Value *Tracer::ofCall(CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  bool IsPart = declaresPart(Call), IsView = Callee && givesTensorData(*Callee);
  if (!IsPart && !IsView)
    Callee = tracedCopy(Callee);
  if (Call.isMustTailCall() || !Callee)
    return Null;
  Value *Own = newOrigins(*Call.getFunction());
  if (IsPart) {
    callShim(Call, "put",
             {Own, number(1), Call.getArgOperand(0),
              originOf(Call.getArgOperand(0))});
    Reporting.push_back(callShim(Call, "part", {Own, Call.getArgOperand(1)}));
  } else if (Instruction &Next = *afterReturn(Call); IsView) {
    callShim(Next, "put", {Own, number(1), &Call, Null});
    callShim(Next, "view", {Own, Call.getArgOperand(0)});
  } else {
    Call.setCalledFunction(Callee);
    callShim(Next, "receive", {Own, number(0, 32), keyOf(Callee), &Call});
  }
  return Own;
}

Value *Tracer::baseOf(Value *Pointer, Instruction &At) {
  Value *Own = originOf(Pointer);
  if (Own == Null && !isa<Constant, AllocaInst>(Pointer))
    callShim(At, "put",
             {Own = newOrigins(*At.getFunction()), number(1), Pointer, Null});
  return Own;
}

Value *Tracer::find(Value *Pointer) {
  if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
    return mayHoldDistance(*Step) ? Null
                                  : baseOf(Step->getPointerOperand(), *Step);
  if (auto *Call = dyn_cast<CallBase>(Pointer))
    return ofCall(*Call);
  if (auto *Load = dyn_cast<LoadInst>(Pointer);
      Load && isPointerVariable(Load->getPointerOperand())) {
    Value *Own = newOrigins(*Load->getFunction());
    callShim(*Load->getNextNode(), "get",
             {Own, number(1), Load,
              noteOf(*cast<AllocaInst>(Load->getPointerOperand()))});
    return Own;
  }
  if (auto *Param = dyn_cast<Argument>(Pointer);
      Param && !Param->hasPointeeInMemoryValueAttr() &&
      Param->getArgNo() + 1 < abi::NumPassedOrigins) {
    Function &F = *Param->getParent();
    Value *Own = newOrigins(F);
    callShim(*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), "receive",
             {Own, number(Param->getArgNo() + 1, 32), keyOf(&F), Param});
    demand(*Param);
    return Own;
  }
  if (auto *Select = dyn_cast<SelectInst>(Pointer)) {
    Value *IfTrue = baseOf(Select->getTrueValue(), *Select),
          *IfFalse = baseOf(Select->getFalseValue(), *Select);
    return IRBuilder<>(Select).CreateSelect(Select->getCondition(), IfTrue,
                                            IfFalse);
  }
  auto *Phi = dyn_cast<PHINode>(Pointer);
  if (!Phi)
    return Null;
  PHINode *Own = IRBuilder<>(Phi).CreatePHI(Null->getType(), 2);
  for (BasicBlock *Block : Phi->blocks())
    Own->addIncoming(Null, Block);
  Origins[Phi] = Own;
  // The result of an invoke is traced only after its edge.
  for (unsigned I = 0; I < Phi->getNumIncomingValues(); ++I)
    if (Value *Incoming = Phi->getIncomingValue(I); !isa<InvokeInst>(Incoming))
      Own->setIncomingValue(I, originOf(Incoming));
  return Own;
}

Value *Tracer::originOf(Value *Pointer) {
  if (Value *Known = Origins.lookup(Pointer))
    return Known;
  SaveAndRestore Deeper(Depth, Depth + 1);
  Value *Own = Depth < Deepest && Pointer->getType() == Null->getType()
                   ? find(Pointer)
                   : Null;
  return Origins[Pointer] = Own;
}

void Tracer::pass(CallBase &Call, unsigned Argument) {
  Value *Pointer = Call.getArgOperand(Argument);
  if (Value *From = originOf(Pointer);
      From != Null || isStub(Call.getCalledFunction()))
    callShim(Call, "pass",
             {number(Argument + 1, 32), keyOf(Call.getCalledFunction()),
              Pointer, From});
}

void Tracer::traceLaunch(CallBase &Launch, unsigned ListArgument) {
  const DataLayout &DL = M.getDataLayout();
  auto SlotAt = [&](Value *Pointer) {
    APInt Offset(64, 0);
    Value *Whole = Pointer->stripAndAccumulateConstantOffsets(DL, Offset, true);
    return std::pair(Whole, Offset.getZExtValue() / sizeof(void *));
  };
  auto [List, First] = SlotAt(Launch.getArgOperand(ListArgument));
  if (!isa<AllocaInst>(List) || First)
    return;
  // By parameter, the one variable that the list ever names for it.
  std::map<uint64_t, Value *> Variables;
  for (Instruction &I : instructions(*Launch.getFunction()))
    if (auto *Store = dyn_cast<StoreInst>(&I))
      if (auto [Whole, Slot] = SlotAt(Store->getPointerOperand());
          Whole == List)
        if (auto [It, IsNew] =
                Variables.try_emplace(Slot, Store->getValueOperand());
            !IsNew)
          It->second = Null;
  auto Pointers = to_vector(make_filter_range(
      Variables, [&](auto &Named) { return isPointerVariable(Named.second); }));
  if (Pointers.empty())
    return;
  IRBuilder<> B(&Launch);
  AllocaInst *All = newOrigins(*Launch.getFunction(), Pointers.size() + 1);
  auto At = [&](size_t Index) {
    return B.CreatePtrAdd(All, number(Index * sizeof(abi::PointerOrigin)));
  };
  for (auto [Index, Named] : enumerate(Pointers)) {
    auto *Variable = cast<AllocaInst>(Named.second);
    Value *Into = At(Index);
    callShim(Launch, "get",
             {Into, number(Named.first + 1),
              B.CreateLoad(Null->getType(), Variable), noteOf(*Variable)});
  }
  B.CreateStore(number(0), At(Pointers.size()));
  callShim(Launch, "launching", All);
}

void Tracer::finish() {
  for (bool Changed = true; std::exchange(Changed, false);) {
    while (!Later.empty())
      Later.pop_back_val()();
    for (Argument *Param : to_vector(Demanded))
      for (User *U : to_vector(Param->getParent()->users()))
        if (auto *Call = dyn_cast<CallBase>(U);
            Call && Call->getCalledFunction() == Param->getParent() &&
            Passed.insert({Call, Param}).second)
          pass(*Call, Param->getArgNo()), Changed = true;
  }
}

/// And other calls through pointers that stand beside a <<<>>>.
SetVector<CallBase *> launchesThroughPointers(Module &M) {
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

} // namespace

SmallVector<CallBase *> traceOrigins(Module &M) {
  Tracer All(M);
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
        if (Param.getArgNo() + 1 < abi::NumPassedOrigins &&
            Param.getType()->isPointerTy() && !Param.hasByValAttr())
          All.demand(Param);
  }
  for (auto [Call, List] : Launches)
    All.Lists.insert(getUnderlyingObject(Call->getArgOperand(List)));
  for (CallBase *Call : launchesThroughPointers(M))
    for (unsigned I = 0; I < Call->arg_size() && I + 1 < abi::NumPassedOrigins;
         ++I)
      if (Call->getArgOperand(I)->getType()->isPointerTy())
        All.pass(*Call, I);
  for (auto [Call, List] : Launches)
    All.traceLaunch(*Call, List);
  All.finish();
  return std::move(All.Reporting);
}

} // namespace gpubounds
