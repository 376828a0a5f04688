#include "Format/Abi.h"
#include "Host/Origins/Tracer.h"
#include "Normalize/Parts.h"

#include "llvm/IR/CFG.h"
#include "llvm/IR/IntrinsicInst.h"

using namespace llvm;

namespace gpubounds {

/// In a larger holder, pointers that lie this many words apart share a note.
constexpr uint64_t MostNotes = 32;

/// A function of CUDA's, or its template in cuda_runtime.h.
static bool allocates(const Function &F) {
  constexpr StringLiteral Names[] = {"cudaMalloc",      "cudaMallocAsync",
                                     "cudaMallocHost",  "cudaMallocManaged",
                                     "cudaMallocPitch", "cudaHostAlloc"};
  return any_of(Names, [&](StringRef Name) { return isFromHeader(F, Name); });
}

static bool isStraight(const Function &F) {
  return all_of(F, [](const BasicBlock &Block) {
    return succ_size(&Block) <= 1 || isa<InvokeInst>(Block.getTerminator());
  });
}

Value *OriginTracer::tableOf(Value &Holder) {
  if (Value *Known = Tables.lookup(&Holder))
    return Known;
  auto *Param = dyn_cast<Argument>(&Holder);
  bool CanBorrow = Param && abi::hasSlot(Param->getArgNo());
  Type *Owned = Param ? Param->getParamByValType()
                      : cast<AllocaInst>(Holder).getAllocatedType();
  Function &F =
      *(Param ? Param->getParent() : cast<AllocaInst>(Holder).getFunction());
  if ((!Owned && !CanBorrow) || !mayHaveNotes(F) ||
      Memory.effectOn(Holder) == Effect::Keeps)
    return Tables[&Holder] = Null;

  Value *Table = newLocal(F, sizeof(abi::OriginTable));
  Value *Loan =
      Owned && CanBorrow ? newLocal(F, sizeof(abi::OriginTable)) : Table;
  uint64_t Bytes = Owned ? M.getDataLayout().getTypeAllocSize(Owned) : 0;
  uint64_t Count =
      std::clamp<uint64_t>(PowerOf2Ceil(Bytes / sizeof(void *)), 1, MostNotes);
  Value *Notes =
      Owned ? newLocal(F, Count * sizeof(abi::PointerOrigin)) : nullptr;
  Instruction &Start = *F.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  if (Owned)
    callShim(Start, "open", {Table, Notes, number(Count)});
  if (CanBorrow) {
    callShim(Start, "borrow", {Loan, number(Param->getArgNo(), 32), keyOf(&F)});
    Borrowed.insert(Param);
  }
  if (Loan != Table)
    callShim(Start, "copy", {Table, number(0), Loan, number(0), number(Bytes)});
  Later.emplace_back([this, &Holder] {
    for (Use *Address : Memory.writesTo(Holder))
      traceWrite(Holder, *Address);
  });
  return Tables[&Holder] = Table;
}

OriginTracer::Place OriginTracer::placeOf(Value *Address, Instruction &At) {
  Value *Holder = Memory.holderAt(Address);
  return Holder ? placeIn(*Holder, Address, At) : Place{Null, nullptr};
}

OriginTracer::Place OriginTracer::placeIn(Value &Holder, Value *Address,
                                          Instruction &At) {
  Value *Table = tableOf(Holder);
  // Not the address itself, which would keep the holder out of registers.
  APInt Offset(64, 0);
  if (Table == Null || Address->stripAndAccumulateConstantOffsets(
                           M.getDataLayout(), Offset, true) == &Holder)
    return {Table, number(Offset.getZExtValue())};
  IRBuilder<> B(&At);
  Value *End = B.CreatePtrToInt(Address, B.getInt64Ty());
  return {Table, B.CreateSub(End, B.CreatePtrToInt(&Holder, B.getInt64Ty()))};
}

void OriginTracer::traceWrite(Value &Holder, Use &Address) {
  auto &At = *cast<Instruction>(Address.getUser());
  auto *Store = dyn_cast<StoreInst>(&At);
  auto *Fill = dyn_cast<MemIntrinsic>(&At);
  if (!Store && !Fill)
    return traceWriter(Holder, cast<CallBase>(At), Address.getOperandNo());
  Value *Stored = Store ? Store->getValueOperand() : nullptr;
  auto [Table, Offset] = placeIn(Holder, Address, At);
  Value *Bytes =
      Stored
          ? number(M.getDataLayout().getTypeStoreSize(Stored->getType()))
          : IRBuilder<>(&At).CreateZExt(Fill->getLength(), Offset->getType());
  auto *Copy = dyn_cast<MemCpyInst>(&At);
  Place From = Copy ? placeOf(Copy->getRawSource(), At) : Place{Null, nullptr};
  if (Stored && Stored->getType() == Null->getType())
    callShim(At, "store", {Table, Offset, Stored, originOf(Stored)});
  else if (From.Table != Null)
    callShim(At, "copy", {Table, Offset, From.Table, From.Offset, Bytes});
  else
    callShim(At, "forget", {Table, Offset, Bytes});
}

void OriginTracer::traceWriter(Value &Holder, CallBase &Call,
                               unsigned Argument) {
  Function *Callee = Call.getCalledFunction();
  if (Value *Address = Call.getArgOperand(Argument);
      Callee && !Argument && allocates(*Callee)) {
    Instruction &Next = *afterReturn(Call);
    auto [Table, Offset] = placeIn(Holder, Address, Next);
    callShim(Next, "allocated", {Table, Offset, Address});
    return;
  }
  Writers.emplace_back(&Call.getArgOperandUse(Argument), tableOf(Holder));
  if (!parameterFor(Call, Argument) || Callee->isDeclaration())
    return;
  // Constructors and setters are followed, but not all of a library's logic.
  if (!Callee->hasExactDefinition())
    Callee = isStraight(*Callee) ? ownCopy(Callee) : nullptr;
  if (Callee) {
    Call.setCalledFunction(Callee);
    tableOf(*Callee->getArg(Argument));
  }
}

void OriginTracer::lend(CallBase &Call, unsigned Argument) {
  if (Call.isMustTailCall())
    return;
  auto [Table, Offset] = placeOf(Call.getArgOperand(Argument), Call);
  Value *Slot = number(Argument, 32);
  // Also no table, so that none is left from a call that has thrown.
  if (Table == Null) {
    callShim(Call, "unlend", Slot);
    return;
  }
  Use &Address = Call.getArgOperandUse(Argument);
  Lent.insert(&Address);
  Value *Loan = newLocal(*Call.getFunction(), sizeof(abi::OriginLoan));
  callShim(Call, "lend",
           {Loan, Slot, keyOf(Call.getCalledFunction()), Table, Offset});
  // The linker may choose a copy of the callee that does not trace its writes.
  for (auto [Threw, Exit] : enumerate(exitsOf(Call))) {
    callShim(*Exit, "unlend", Slot);
    forgetWrites(*Exit, Address, Table, Threw ? Null : Loan);
  }
}

void OriginTracer::forgetWrites(Instruction &Exit, Use &Argument, Value *Table,
                                Value *Loan) {
  if (Effect Done = Memory.effectOf(Argument); Done != Effect::Reads)
    callShim(Exit, Done == Effect::Writes ? "clear" : "close", {Table, Loan});
}

} // namespace gpubounds
