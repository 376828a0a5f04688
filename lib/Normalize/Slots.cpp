#include "Normalize/Slots.h"
#include "Normalize/Marks.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/GlobalVariable.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

namespace gpubounds {

using Span = std::pair<uint64_t, uint64_t>;
constexpr Span Whole{0, UINT64_MAX};

/// The outermost array at \p Offset in a \p T. If it is not indexed as its own
/// elements or rows, the whole variable is meant.
static Span arrayAround(uint64_t Offset, Type *T, GetElementPtrInst &Step) {
  const DataLayout &DL = Step.getDataLayout();
  auto ElementOf = [](Type *Of) {
    while (Of->isArrayTy())
      Of = Of->getArrayElementType();
    return Of;
  };
  Type *Indexed = Step.getSourceElementType();
  APInt Rest(64, Offset);
  while (T->isStructTy() && DL.getGEPIndexForOffset(T, Rest))
    ;
  if (!T->isArrayTy() || ElementOf(T) != ElementOf(Indexed) ||
      Indexed->isIntegerTy(8) ||
      (!isa<GetElementPtrInst>(Step.getPointerOperand()) &&
       !Indexed->isArrayTy()))
    return Whole;
  uint64_t Start = Offset - Rest.getZExtValue();
  return {Start, Start + DL.getTypeAllocSize(T)};
}

std::optional<SlotUses> usesOf(Value &Variable, Function &F) {
  const DataLayout &DL = F.getDataLayout();
  auto *Local = dyn_cast<AllocaInst>(&Variable);
  if (Local && Local->isArrayAllocation())
    return std::nullopt;
  Type *T = Local ? Local->getAllocatedType()
                  : cast<GlobalVariable>(Variable).getValueType();
  /// A pointer into the variable: at Offset, or else anywhere in Array.
  struct Derived {
    Value *Pointer;
    uint64_t Offset;
    std::optional<Span> Array;
  };
  SlotUses Found;
  for (SmallVector<Derived> Work{{&Variable, 0, std::nullopt}};
       !Work.empty();) {
    Derived From = Work.pop_back_val();
    for (Use &U : From.Pointer->uses()) {
      auto *By = dyn_cast<Instruction>(U.getUser());
      if (!By || By->getFunction() != &F || isa<LifetimeIntrinsic>(By))
        continue;
      auto Add = [&](bool IsWrite, std::optional<uint64_t> Bytes) {
        auto [Start, End] =
            !Bytes ? Whole
                   : From.Array.value_or(
                         Span{From.Offset, SaturatingAdd(From.Offset, *Bytes)});
        (IsWrite ? Found.Writes : Found.Reads).push_back({By, Start, End});
      };
      if (auto *GEP = dyn_cast<GetElementPtrInst>(By)) {
        APInt Step(DL.getIndexTypeSizeInBits(GEP->getType()), 0);
        if (From.Array || GEP->accumulateConstantOffset(DL, Step))
          Work.push_back({GEP, From.Offset + Step.getSExtValue(), From.Array});
        else
          Work.push_back({GEP, From.Offset, arrayAround(From.Offset, T, *GEP)});
      } else if (isa<AddrSpaceCastInst>(By)) {
        Work.push_back({By, From.Offset, From.Array});
      } else if (isa<LoadInst>(By) ||
                 (isa<StoreInst>(By) && U.getOperandNo() == 1)) {
        Add(isa<StoreInst>(By), DL.getTypeStoreSize(getLoadStoreType(By)));
      } else if (auto *Block = dyn_cast<MemIntrinsic>(By)) {
        std::optional<APInt> Length = Block->getLengthInBytes();
        Add(&U == &Block->getRawDestUse(),
            Length ? std::optional(Length->getLimitedValue()) : std::nullopt);
      } else {
        return std::nullopt;
      }
    }
  }
  return Found;
}

static bool comesFromAddress(const Value *Index, unsigned Depth) {
  return isa<PtrToIntOperator>(Index) ||
         (Depth && isa<BinaryOperator, CastInst, ConstantExpr>(Index) &&
          any_of(cast<User>(Index)->operands(),
                 [&](Value *V) { return comesFromAddress(V, Depth - 1); }));
}

bool hasAddressInIndex(const Value *Step) {
  const auto *GEP = dyn_cast<GEPOperator>(Step);
  return GEP && any_of(GEP->indices(),
                       [](Value *Index) { return comesFromAddress(Index, 6); });
}

constexpr StringLiteral SameObject = "gpubounds.same_object";

void markAsStaying(Instruction &I) {
  I.setMetadata(SameObject, MDNode::get(I.getContext(), {}));
}

Value *pointerInto(Value *Root, Value *Address, Type *Result,
                   IRBuilderBase &B) {
  Value *Start = B.Insert(
      new PtrToIntInst(B.CreateAddrSpaceCast(Root, Result), B.getInt64Ty()));
  Value *Pointer =
      B.CreateIntToPtr(B.CreateAdd(Start, B.CreateSub(Address, Start)), Result);
  markAsStaying(*cast<Instruction>(Pointer));
  return Pointer;
}

Value *rootBehind(const Value &Pointer) {
  if (!isa<IntToPtrInst>(Pointer) || !staysInItsObject(Pointer))
    return nullptr;
  auto *Sum = cast<User>(cast<User>(Pointer).getOperand(0));
  return cast<User>(Sum->getOperand(0))->getOperand(0);
}

bool staysInItsObject(const Value &V) {
  const auto *I = dyn_cast<Instruction>(&V);
  return I && I->hasMetadata(SameObject);
}

} // namespace gpubounds
