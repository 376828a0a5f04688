#include "Format/Abi.h"
#include "Host/CallSites.h"
#include "Host/Origins/Tracer.h"
#include "Normalize/Parts.h"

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

/// Where \p Call goes on, also if it throws and that is caught or cleaned up.
static SmallVector<Instruction *, 2> exitsOf(CallBase &Call) {
  SmallVector<Instruction *, 2> Exits{afterReturn(Call)};
  if (auto *Invoke = dyn_cast<InvokeInst>(&Call))
    Exits.push_back(&*Invoke->getUnwindDest()->getFirstInsertionPt());
  return Exits;
}

Value *OriginTracer::tableOf(Value &Holder) {
  if (Value *Known = Tables.lookup(&Holder))
    return Known;
  auto *Param = dyn_cast<Argument>(&Holder);
  bool CanBorrow = Param && abi::hasSlot(Param->getArgNo());
  Type *Owned = Param ? Param->getParamByValType()
                      : cast<AllocaInst>(Holder).getAllocatedType();
  if (Memory.effectOn(Holder) == Effect::Keeps || (!Owned && !CanBorrow))
    return Tables[&Holder] = Null;

  Function &F =
      *(Param ? Param->getParent() : cast<AllocaInst>(Holder).getFunction());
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

/// A note holds only for its own value, so other stores cannot make it wrong.
/// Loops over a holder's numbers stay as fast as they were.
static bool mayCopyPointer(Type *Stored) {
  return !Stored->isFloatingPointTy() && !Stored->isIntegerTy(16) &&
         !Stored->isIntegerTy(32);
}

void OriginTracer::traceWrite(Value &Holder, Use &Address) {
  auto &At = *cast<Instruction>(Address.getUser());
  auto *Store = dyn_cast<StoreInst>(&At);
  auto *Fill = dyn_cast<MemIntrinsic>(&At);
  if (!Store && !Fill)
    return traceWriter(Holder, cast<CallBase>(At), Address.getOperandNo());
  Value *Stored = Store ? Store->getValueOperand() : nullptr;
  if (Stored && !mayCopyPointer(Stored->getType()))
    return;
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
  Writers.emplace_back(&Call, Argument, tableOf(Holder));
  if (!parameterFor(Call, Argument) || Callee->isDeclaration())
    return;
  // Constructors and setters are followed, but not all of a library's logic.
  if (!Callee->hasExactDefinition())
    Callee = Callee->size() == 1 ? ownCopy(Callee) : nullptr;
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
  Lent.insert({&Call, Argument});
  Value *Loan = newLocal(*Call.getFunction(), sizeof(abi::OriginLoan));
  callShim(Call, "lend",
           {Loan, Slot, keyOf(Call.getCalledFunction()), Table, Offset});
  // The linker may choose a copy of the callee that does not trace its writes.
  bool MayWrite =
      Memory.effectOf(Call.getArgOperandUse(Argument)) != Effect::Reads;
  for (auto [Threw, Exit] : enumerate(exitsOf(Call))) {
    callShim(*Exit, "unlend", Slot);
    if (MayWrite)
      callShim(*Exit, "clear", {Table, Threw ? Null : Loan});
  }
}

void OriginTracer::forgetUntracedWrites() {
  for (auto [Call, Argument, Table] : Writers)
    if (!Lent.contains({Call, Argument}))
      for (Instruction *Exit : exitsOf(*Call))
        callShim(*Exit, "clear", {Table, Null});
}

} // namespace gpubounds
