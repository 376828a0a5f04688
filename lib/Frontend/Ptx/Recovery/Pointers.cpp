#include "Analysis/Accesses.h"
#include "Analysis/PlainOffsets.h"
#include "Frontend/Ptx/Recovery/Recovery.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"
#include "llvm/Support/NVPTXAddrSpace.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds::ptx {
namespace {

bool isShort(const Value *V) { return V->getType()->isIntegerTy(32); }

bool isSmall(Type *Pointer) {
  return Pointer->getPointerAddressSpace() > NVPTXAS::ADDRESS_SPACE_GLOBAL;
}

/// As an optional argument is.
bool isNull(Value *V) { return !isShort(V) && match(V, m_ZeroInt()); }

/// Whether an integer is an address.
struct Role {
  enum : uint8_t { Unseen, Address, Number } Kind = Unseen;
  Type *Pointer = nullptr;
  /// For one of 32 bits, what it is an offset from, or null if that differs
  /// between the paths to it.
  Value *Base = nullptr;
  bool MayBeNull = false;

  bool operator==(const Role &Other) const {
    return Kind == Other.Kind && Pointer == Other.Pointer &&
           Base == Other.Base && MayBeNull == Other.MayBeNull;
  }
};

class PointerRecovery {
public:
  explicit PointerRecovery(Function &F);
  void run();

private:
  Role roleOf(Value *V) const {
    return Roles.lookup_or(V,
                           {isa<Instruction>(V) ? Role::Unseen : Role::Number});
  }
  Role ofMerge(Instruction &I) const;
  Role derive(Instruction &I) const;
  void findRoles();

  /// An address of 32 bits wraps there, so its offsets are summed there too.
  struct Place {
    Value *Base, *Offset = nullptr;
  };
  Value *pointerAt(Value *Address, Instruction *Before);
  Value *pointerInto(Instruction &Merge, Value *Incoming, Instruction *Before);
  Place placeOfMerge(Instruction &I, IRBuilder<> &B);
  Place placeOf(Instruction &I, IRBuilder<> &B);

  SmallVector<Instruction *> InOrder;
  /// Whether a choice between an address and zero is an address.
  bool TakesNull = true;
  DenseMap<Value *, Role> Roles;
  DenseMap<Value *, Place> Places;
};

PointerRecovery::PointerRecovery(Function &F) {
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    append_range(InOrder, make_pointer_range(*Block));
}

Role PointerRecovery::ofMerge(Instruction &I) const {
  Role All;
  bool MayBeNull = false;
  for (Value *Incoming : drop_begin(I.operand_values(), isa<SelectInst>(I))) {
    Role Own = roleOf(Incoming);
    MayBeNull |= isNull(Incoming) || Own.MayBeNull;
    if (Own.Kind == Role::Unseen || (TakesNull && isNull(Incoming)))
      continue;
    if (Own.Kind == Role::Number || (All.Pointer && All.Pointer != Own.Pointer))
      return {Role::Number};
    if (All.Pointer && All.Base != Own.Base)
      Own.Base = nullptr;
    All = Own;
  }
  // Zero is a valid address in the other spaces.
  if (MayBeNull && (!All.Pointer || isSmall(All.Pointer)))
    return {Role::Number};
  All.MayBeNull = MayBeNull;
  return All;
}

Role PointerRecovery::derive(Instruction &I) const {
  if (!isShort(&I) && !I.getType()->isIntegerTy(64))
    return {Role::Number};
  switch (I.getOpcode()) {
  case Instruction::PtrToInt: {
    Value *From = I.getOperand(0);
    auto *Global = dyn_cast<GlobalVariable>(From);
    if ((Global && Global->hasAttribute(IndexedByCompiler)) ||
        (isShort(&I) && !isSmall(From->getType())))
      return {Role::Number};
    return {Role::Address, From->getType(), isShort(&I) ? Global : nullptr};
  }
  case Instruction::Trunc:
  case Instruction::ZExt: {
    Role From = roleOf(I.getOperand(0));
    return From.Kind == Role::Address && !isSmall(From.Pointer)
               ? Role{Role::Number}
               : Role{From.Kind, From.Pointer};
  }
  case Instruction::Add:
  case Instruction::Sub: {
    Role Left = roleOf(I.getOperand(0)), Right = roleOf(I.getOperand(1));
    // Null plus a whole address is a good one.
    if ((Left.MayBeNull && !isPlainOffset(I.getOperand(1))) ||
        (Right.MayBeNull && !isPlainOffset(I.getOperand(0))))
      return {Role::Number};
    if (I.getOpcode() == Instruction::Add && Left.Kind == Role::Number)
      return Right;
    return Right.Kind == Role::Number ? Left : Role{Role::Number};
  }
  case Instruction::And:
    return !isShort(&I) && match(I.getOperand(1), m_NegatedPower2())
               ? roleOf(I.getOperand(0))
               : Role{Role::Number};
  case Instruction::PHI:
  case Instruction::Select:
    return ofMerge(I);
  default:
    return {Role::Number};
  }
}

/// It first takes a loop to keep an address one, and then tests that.
void PointerRecovery::findRoles() {
  for (bool HasChanged = true; std::exchange(HasChanged, false);)
    for (Instruction *I : InOrder) {
      Role Old = roleOf(I), New = derive(*I);
      if (Old.Kind == Role::Number || Old == New)
        continue;
      // Roles only fall, so this ends.
      if (Old.Kind == Role::Address && (Old.Pointer != New.Pointer || New.Base))
        New = {Role::Number};
      Roles[I] = New, HasChanged = true;
    }
}

/// Steps by each index in \p Offset, in units of its own stride.
Value *stepBy(Value *Pointer, Value *Offset, uint64_t Stride, IRBuilder<> &B,
              unsigned Depth = 3) {
  Value *X, *Y;
  const APInt *C;
  auto IsIndex = [](Value *V) { return isa<SExtInst, ZExtInst, Constant>(V); };
  if (Depth && match(Offset, m_Shl(m_Value(X), m_APInt(C))) && C->ult(20))
    return stepBy(Pointer, X, Stride << C->getZExtValue(), B, Depth - 1);
  if (Depth && match(Offset, m_Mul(m_Value(X), m_APInt(C))) &&
      C->isStrictlyPositive() && C->isIntN(20))
    return stepBy(Pointer, X, Stride * C->getZExtValue(), B, Depth - 1);
  if (match(Offset, m_Add(m_Value(X), m_Value(Y))) && IsIndex(X) && IsIndex(Y))
    return stepBy(stepBy(Pointer, X, Stride, B, 0), Y, Stride, B, 0);
  return Stride == 1 ? B.CreatePtrAdd(Pointer, Offset)
                     : B.CreateGEP(ArrayType::get(B.getInt8Ty(), Stride),
                                   Pointer, Offset);
}

Value *PointerRecovery::pointerAt(Value *Address, Instruction *Before) {
  auto [Base, Offset] = Places.at(Address);
  IRBuilder<> B(Before);
  return Offset ? B.CreatePtrAdd(Base, B.CreateSExt(Offset, B.getInt64Ty()))
                : Base;
}

Value *PointerRecovery::pointerInto(Instruction &Merge, Value *Incoming,
                                    Instruction *Before) {
  return isNull(Incoming) ? Constant::getNullValue(roleOf(&Merge).Pointer)
                          : pointerAt(Incoming, Before);
}

/// A phi gets its values later.
PointerRecovery::Place PointerRecovery::placeOfMerge(Instruction &I,
                                                     IRBuilder<> &B) {
  Role Own = roleOf(&I);
  Value *Merged;
  auto Arm = [&](unsigned Index) {
    Value *V = I.getOperand(Index);
    return Own.Base ? Places.at(V).Offset : pointerInto(I, V, &I);
  };
  if (isa<PHINode>(I)) {
    Merged =
        B.CreatePHI(Own.Base ? I.getType() : Own.Pointer, I.getNumOperands());
  } else {
    Value *IfTrue = Arm(1), *IfFalse = Arm(2);
    Merged = B.CreateSelect(I.getOperand(0), IfTrue, IfFalse);
  }
  return Own.Base ? Place{Own.Base, Merged} : Place{Merged};
}

PointerRecovery::Place PointerRecovery::placeOf(Instruction &I,
                                                IRBuilder<> &B) {
  if (isa<PHINode, SelectInst>(I))
    return placeOfMerge(I, B);
  if (isa<PtrToIntInst>(I))
    return {I.getOperand(0), roleOf(&I).Base ? B.getInt32(0) : nullptr};
  if (isa<CastInst>(I))
    return {pointerAt(I.getOperand(0), &I)};
  if (I.getOpcode() == Instruction::And) {
    Value *From = pointerAt(I.getOperand(0), &I);
    Value *Aligned =
        B.CreateAnd(B.CreatePtrToInt(From, I.getType()), I.getOperand(1));
    return {B.CreateIntToPtr(Aligned, From->getType())};
  }
  bool IsRight = roleOf(I.getOperand(0)).Kind != Role::Address;
  auto [Base, Offset] = Places.at(I.getOperand(IsRight));
  Value *Step = I.getOperand(!IsRight);
  if (I.getOpcode() == Instruction::Sub)
    Step = B.CreateNeg(Step);
  if (!isShort(&I))
    return {stepBy(Base, Step, 1, B)};
  return {Base, !Offset || match(Offset, m_Zero()) ? Step
                                                   : B.CreateAdd(Offset, Step)};
}

void PointerRecovery::run() {
  findRoles();
  // The analyses would take such a sum for a step from null.
  if (any_of(InOrder, [&](Instruction *I) {
        return isa<BinaryOperator>(I) && roleOf(I).Kind == Role::Number &&
               any_of(I->operand_values(),
                      [&](Value *V) { return roleOf(V).MayBeNull; });
      })) {
    TakesNull = false, Roles.clear();
    findRoles();
  }
  auto Addresses = make_filter_range(
      InOrder, [&](Instruction *I) { return roleOf(I).Kind == Role::Address; });
  for (Instruction *I : Addresses) {
    IRBuilder<> B(I);
    Place Own = placeOf(*I, B);
    Places[I] = Own;
  }
  for (Instruction *I : Addresses)
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      auto [Base, Offset] = Places.at(I);
      auto *Own = cast<PHINode>(Offset ? Offset : Base);
      for (auto [Incoming, From] : zip(Phi->incoming_values(), Phi->blocks()))
        Own->addIncoming(Own->getBasicBlockIndex(From) >= 0
                             ? Own->getIncomingValueForBlock(From)
                         : Offset
                             ? Places.at(Incoming).Offset
                             : pointerInto(*I, Incoming, From->getTerminator()),
                         From);
    }
  for (Instruction *I : Addresses) {
    if (isa<PtrToIntInst>(I))
      continue;
    Instruction *At =
        isa<PHINode>(I) ? &*I->getParent()->getFirstInsertionPt() : I;
    Value *Pointer = pointerAt(I, At);
    // A widened address has lost its top half.
    if (!isa<ZExtInst>(I))
      I->replaceAllUsesWith(
          new PtrToIntInst(Pointer, I->getType(), "", At->getIterator()));
    else
      Places[I] = {Pointer};
  }
  for (Instruction *I : InOrder) {
    Value *From, *Address;
    // The analyses follow an address through memory only as a pointer.
    if (isa<StoreInst>(I) &&
        match(I->getOperand(0), m_PtrToInt(m_Value(From))) &&
        !isShort(I->getOperand(0)) &&
        !From->getType()->getPointerAddressSpace())
      I->setOperand(0, From);
    if (!match(I, m_IntToPtr(m_Value(Address))))
      continue;
    if (isa<ZExtInst>(Address) && Places.contains(Address))
      From = Places.at(Address).Base;
    else if (!match(Address, m_PtrToInt(m_Value(From))))
      continue;
    unsigned Old = From->getType()->getPointerAddressSpace(),
             New = I->getType()->getPointerAddressSpace();
    // An address in global memory is generic as it stands.
    if (Old == New
            ? Old > NVPTXAS::ADDRESS_SPACE_GLOBAL || !isShort(Address)
            : Old + New == NVPTXAS::ADDRESS_SPACE_GLOBAL && !isShort(Address))
      I->replaceAllUsesWith(
          IRBuilder<>(I).CreateAddrSpaceCast(From, I->getType()));
  }
}

} // namespace

void recoverPointers(Function &F) { PointerRecovery(F).run(); }

} // namespace gpubounds::ptx
