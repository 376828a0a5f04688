#include "Normalize/Marks.h"
#include "Normalize/Rewrites.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {
namespace {

/// The bytes of a local that an access may touch.
struct Span {
  uint64_t Start, End;

  bool overlaps(Span Other) const {
    return Start < Other.End && Other.Start < End;
  }
};

/// For each load of a pointer from a local, all the values that it may give.
using Sources = MapVector<LoadInst *, SmallVector<Value *, 2>>;

class LocalScanner {
public:
  explicit LocalScanner(AllocaInst &Local)
      : Local(Local), DL(Local.getDataLayout()) {}
  void addTo(Sources &Found);

private:
  /// A pointer into the local: at Offset, or else anywhere in Array.
  struct Derived {
    Value *Pointer;
    uint64_t Offset;
    std::optional<Span> Array;
  };

  Span arrayAround(uint64_t Offset, GetElementPtrInst &Step) const;
  bool collect(Derived From, SmallVectorImpl<Derived> &Work);

  AllocaInst &Local;
  const DataLayout &DL;
  SmallVector<std::pair<Instruction *, Span>> Loads, Writes;
};

/// The outermost array at \p Offset. If it is not indexed as its own elements
/// or rows, the whole local is meant.
Span LocalScanner::arrayAround(uint64_t Offset, GetElementPtrInst &Step) const {
  auto ElementOf = [](Type *T) {
    while (T->isArrayTy())
      T = T->getArrayElementType();
    return T;
  };
  Type *T = Local.getAllocatedType(), *Indexed = Step.getSourceElementType();
  APInt Rest(64, Offset);
  while (T->isStructTy() && DL.getGEPIndexForOffset(T, Rest))
    ;
  if (!T->isArrayTy() || ElementOf(T) != ElementOf(Indexed) ||
      Indexed->isIntegerTy(8) ||
      (Step.getPointerOperand() == &Local && !Indexed->isArrayTy()))
    return {0, UINT64_MAX};
  uint64_t Start = Offset - Rest.getZExtValue();
  return {Start, Start + DL.getTypeAllocSize(T)};
}

/// False if the local escapes.
bool LocalScanner::collect(Derived From, SmallVectorImpl<Derived> &Work) {
  uint64_t Offset = From.Offset;
  std::optional<Span> Array = From.Array;
  return all_of(From.Pointer->uses(), [&](Use &U) {
    auto *By = cast<Instruction>(U.getUser());
    auto Touching = [&](uint64_t Bytes) {
      return Array ? *Array : Span{Offset, SaturatingAdd(Offset, Bytes)};
    };
    if (auto *GEP = dyn_cast<GetElementPtrInst>(By)) {
      APInt Step(DL.getIndexTypeSizeInBits(GEP->getType()), 0);
      if (Array || GEP->accumulateConstantOffset(DL, Step))
        Work.push_back({GEP, Offset + Step.getSExtValue(), Array});
      else
        Work.push_back({GEP, Offset, arrayAround(Offset, *GEP)});
      return true;
    }
    if (isa<LoadInst>(By) || (isa<StoreInst>(By) && U.getOperandNo() == 1)) {
      (isa<LoadInst>(By) ? Loads : Writes)
          .emplace_back(By,
                        Touching(DL.getTypeStoreSize(getLoadStoreType(By))));
      return true;
    }
    if (auto *Block = dyn_cast<MemIntrinsic>(By);
        Block && &U == &Block->getRawDestUse()) {
      auto *Length = dyn_cast<ConstantInt>(Block->getLength());
      Writes.emplace_back(By, Length ? Touching(Length->getLimitedValue())
                                     : Span{0, UINT64_MAX});
    }
    return isa<MemIntrinsic, LifetimeIntrinsic>(By);
  });
}

void LocalScanner::addTo(Sources &Found) {
  if (Local.isArrayAllocation())
    return;
  for (SmallVector<Derived> Work{{&Local, 0, std::nullopt}}; !Work.empty();)
    if (!collect(Work.pop_back_val(), Work))
      return;
  for (auto [Load, Read] : Loads) {
    if (!Load->getType()->isPointerTy() || Load->isVolatile())
      continue;
    SmallVector<Value *, 2> Stored;
    for (auto [Write, Written] : Writes)
      if (Written.overlaps(Read))
        Stored.push_back(isa<StoreInst>(Write) ? Write->getOperand(0) : Write);
    if (!Stored.empty() && all_of(Stored, [T = Load->getType()](Value *V) {
          return V->getType() == T;
        }))
      Found[cast<LoadInst>(Load)] = std::move(Stored);
  }
}

/// An index made from addresses may lead into another object.
bool comesFromAddress(Value *Index, unsigned Depth = 6) {
  return isa<PtrToIntOperator>(Index) ||
         (Depth && isa<BinaryOperator, CastInst, ConstantExpr>(Index) &&
          any_of(cast<User>(Index)->operands(),
                 [&](Value *V) { return comesFromAddress(V, Depth - 1); }));
}

/// The one variable or parameter that \p Load leads into, or null.
Value *soleRoot(LoadInst *Load, const Sources &Known) {
  constexpr size_t MostSteps = 512;
  SmallVector<Value *> Work{Load};
  SmallPtrSet<Value *, 16> Seen;
  Value *Root = nullptr;
  while (!Work.empty()) {
    Value *V = Work.pop_back_val();
    if (!Seen.insert(V).second)
      continue;
    auto *GEP = dyn_cast<GEPOperator>(V);
    if (Seen.size() > MostSteps ||
        (GEP && any_of(GEP->indices(),
                       [](Value *Index) { return comesFromAddress(Index); })))
      return nullptr;
    if (GEP || isa<AddrSpaceCastOperator>(V))
      Work.push_back(cast<User>(V)->getOperand(0));
    else if (isa<PHINode, SelectInst>(V))
      append_range(Work, drop_begin(cast<User>(V)->operand_values(),
                                    isa<SelectInst>(V)));
    else if (const auto *It = Known.find(dyn_cast<LoadInst>(V));
             It != Known.end())
      append_range(Work, It->second);
    else if (Root || !isa<GlobalVariable, Argument>(V))
      return nullptr;
    else
      Root = V;
  }
  return Root;
}

} // namespace

constexpr StringLiteral SameObject = "gpubounds.same_object";

bool staysInItsObject(const Value &Step) {
  const auto *I = dyn_cast<Instruction>(&Step);
  return I && I->hasMetadata(SameObject);
}

bool exposeLocalPointers(Function &F) {
  Sources Known;
  for (Instruction &I : F.getEntryBlock())
    if (auto *Local = dyn_cast<AllocaInst>(&I))
      LocalScanner(*Local).addTo(Known);
  SmallVector<std::tuple<LoadInst *, Value *, Value *>> Found;
  for (auto &[Load, Stored] : Known)
    if (Value *Root = soleRoot(Load, Known))
      Found.emplace_back(Load, Root,
                         all_equal(Stored) && !isa<Instruction>(Stored[0])
                             ? Stored[0]
                             : nullptr);

  for (auto [Load, Root, Exposed] : Found) {
    IRBuilder<> B(Load->getNextNode());
    B.SetCurrentDebugLocation(Load->getDebugLoc());
    Value *Address = nullptr;
    if (!Exposed) {
      Value *Start = B.CreateAddrSpaceCast(Root, Load->getType());
      Address = B.CreatePtrToInt(Load, B.getInt64Ty());
      Exposed = B.CreatePtrAdd(
          Start, B.CreateSub(Address, B.CreatePtrToInt(Start, B.getInt64Ty())));
      cast<Instruction>(Exposed)->setMetadata(SameObject,
                                              MDNode::get(F.getContext(), {}));
    }
    Load->replaceUsesWithIf(Exposed,
                            [&](Use &U) { return U.getUser() != Address; });
  }
  return !Found.empty();
}

} // namespace gpubounds
