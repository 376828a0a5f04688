#include "Format/Abi.h"
#include "Host/Origins/Tracer.h"
#include "Normalize/Parts.h"

#include "llvm/IR/Operator.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned Deepest = 200;

/// As in a + (b - a), which means to land in another buffer.
static bool mayHoldDistance(GetElementPtrInst &Step) {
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

/// at::TensorBase::data_ptr, and its kin.
static bool givesTensorData(const Function &F) {
  return F.getName().starts_with("_ZNK2at10TensorBase") &&
         F.getName().contains("data_ptr") && F.arg_size() == 1;
}

void OriginTracer::passResult(Function &F, unsigned Member) {
  for (BasicBlock &Block : F) {
    auto *Return = dyn_cast<ReturnInst>(Block.getTerminator());
    Value *Pointer = Return ? Return->getReturnValue() : Null;
    // A small struct is loaded whole, and returned in registers.
    if (auto *Whole = dyn_cast<LoadInst>(Pointer);
        Whole && Whole->getType()->isStructTy()) {
      IRBuilder<> B(Whole);
      Pointer = B.CreateAlignedLoad(
          Null->getType(),
          B.CreateStructGEP(Whole->getType(), Whole->getPointerOperand(),
                            Member),
          Align());
    }
    if (Value *From = originOf(Pointer); From != Null)
      callShim(*Return, "pass", {number(Member, 32), keyOf(&F), Pointer, From});
  }
}

Value *OriginTracer::ofResult(Instruction &Pointer, CallBase &Call,
                              unsigned Member) {
  Function *Callee = Call.isMustTailCall() || Member >= abi::NumResultSlots
                         ? nullptr
                         : ownCopy(Call.getCalledFunction());
  if (!Callee)
    return Null;
  Call.setCalledFunction(Callee);
  if (PassedResults.insert({Callee, Member}).second)
    Later.emplace_back([this, Callee, Member] { passResult(*Callee, Member); });
  Value *Own = newLocal(*Call.getFunction(), sizeof(abi::PointerOrigin));
  callShim(&Pointer == &Call ? *afterReturn(Call) : *Pointer.getNextNode(),
           "receive", {Own, number(Member, 32), keyOf(Callee), &Pointer});
  return Own;
}

Value *OriginTracer::ofCall(CallBase &Call) {
  Function *Callee = Call.getCalledFunction();
  bool IsPart = declaresPart(Call), IsView = Callee && givesTensorData(*Callee);
  if (Call.isMustTailCall() || (!IsPart && !IsView))
    return ofResult(Call, Call, 0);
  Value *Own = newLocal(*Call.getFunction(), sizeof(abi::PointerOrigin));
  if (IsPart) {
    callShim(Call, "put",
             {Own, Call.getArgOperand(0), originOf(Call.getArgOperand(0))});
    Reporting.push_back(callShim(Call, "part", {Own, Call.getArgOperand(1)}));
  } else {
    Instruction &Next = *afterReturn(Call);
    callShim(Next, "put", {Own, &Call, Null});
    callShim(Next, "view", {Own, Call.getArgOperand(0)});
  }
  return Own;
}

Value *OriginTracer::baseOf(Value *Pointer, Instruction &At) {
  Value *Own = originOf(Pointer);
  if (Own == Null && !isa<Constant, AllocaInst>(Pointer))
    callShim(At, "put",
             {Own = newLocal(*At.getFunction(), sizeof(abi::PointerOrigin)),
              Pointer, Null});
  return Own;
}

Value *OriginTracer::find(Value *Pointer) {
  if (auto *I = dyn_cast<Instruction>(Pointer);
      I && !mayHaveNotes(*I->getFunction()))
    return Null;
  if (auto *Step = dyn_cast<GetElementPtrInst>(Pointer))
    return mayHoldDistance(*Step) ? Null
                                  : baseOf(Step->getPointerOperand(), *Step);
  if (auto *Call = dyn_cast<CallBase>(Pointer))
    return ofCall(*Call);
  if (auto *Member = dyn_cast<ExtractValueInst>(Pointer)) {
    auto *Call = dyn_cast<CallBase>(Member->getAggregateOperand());
    return Call && Member->getNumIndices() == 1
               ? ofResult(*Member, *Call, Member->getIndices()[0])
               : Null;
  }
  if (auto *Load = dyn_cast<LoadInst>(Pointer)) {
    auto [Table, Offset] = placeOf(Load->getPointerOperand(), *Load);
    if (Table == Null)
      return Null;
    Value *Own = newLocal(*Load->getFunction(), sizeof(abi::PointerOrigin));
    callShim(*Load->getNextNode(), "load", {Own, Table, Offset, Load});
    return Own;
  }
  if (auto *Param = dyn_cast<Argument>(Pointer);
      Param && !Param->hasPointeeInMemoryValueAttr() &&
      abi::hasSlot(Param->getArgNo()) && mayHaveNotes(*Param->getParent())) {
    Function &F = *Param->getParent();
    Value *Own = newLocal(F, sizeof(abi::PointerOrigin));
    callShim(*F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca(), "receive",
             {Own, number(abi::NumResultSlots + Param->getArgNo(), 32),
              keyOf(&F), Param});
    Demanded.insert(Param);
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

Value *OriginTracer::originOf(Value *Pointer) {
  if (Value *Known = Origins.lookup(Pointer))
    return Known;
  SaveAndRestore Deeper(Depth, Depth + 1);
  Value *Own = Depth < Deepest && Pointer->getType() == Null->getType()
                   ? find(Pointer)
                   : Null;
  return Origins[Pointer] = Own;
}

void OriginTracer::pass(CallBase &Call, unsigned Argument) {
  Value *Pointer = Call.getArgOperand(Argument);
  Function *Callee = Call.getCalledFunction();
  Value *From = Call.isMustTailCall() ? Null : originOf(Pointer);
  Value *Slot = number(abi::NumResultSlots + Argument, 32);
  if (From == Null) {
    callShim(Call, "unpass", Slot);
    return;
  }
  callShim(Call, "pass", {Slot, keyOf(Callee), Pointer, From});
  // A callee without the plugin leaves it, and another would take it.
  if (!Callee || !Callee->hasExactDefinition())
    for (Instruction *Exit : exitsOf(Call))
      callShim(*Exit, "unpass", Slot);
}

} // namespace gpubounds
