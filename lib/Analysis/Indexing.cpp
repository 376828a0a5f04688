#include "Analysis/Indexing.h"
#include "Normalize/ConstantOffsets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {
namespace {

/// A pointer as Base + Fixed + the sum of each value times its stride.
struct Sum {
  explicit Sum(Value *Pointer) : Base(Pointer) {}

  /// Moves Base one step back, if it is a cast or a GEP.
  bool stepBack(const Access &A, Provenance &Pointers) {
    Derivation D = Pointers.derivationOf(Base);
    if (++Steps > MostPointerSteps ||
        (D.Kind != Derivation::Same && D.Kind != Derivation::Indexed))
      return false;
    const DataLayout &DL = A.First->getDataLayout();
    if (D.Kind == Derivation::Indexed &&
        (DL.getIndexTypeSizeInBits(Base->getType()) != Bits ||
         !cast<GEPOperator>(Base)->collectOffset(DL, Bits, Strides, Fixed)))
      return false;
    Base = D.From;
    return true;
  }

  static constexpr unsigned Bits = 64;
  Value *Base;
  unsigned Steps = 0;
  APInt Fixed{Bits, 0};
  SmallMapVector<Value *, APInt, 4> Strides;
};

/// Notes in \p Buffer, which is object \p Index, what else on the way to one of
/// \p Reached is wide enough to be the address.
void findRivals(Object &Buffer, unsigned Index, ArrayRef<Value *> Reached,
                KernelAccesses &Kernel) {
  // The addresses that cudaMalloc gives have 47.
  constexpr unsigned MostOffsetBits = 44;
  constexpr unsigned Joins[] = {Instruction::Add, Instruction::Sub,
                                Instruction::Mul, Instruction::And,
                                Instruction::Or,  Instruction::PtrToInt};
  const DataLayout &DL = Kernel.Clean.getDataLayout();
  // Each with the bits by which it is shifted.
  SmallSetVector<std::pair<Value *, unsigned>, 16> Terms;
  auto Add = [&](auto &&Values, unsigned Shift) {
    for (Value *V : Values)
      if (V)
        Terms.insert({V, std::min(Shift, MostOffsetBits)});
  };
  auto AddOne = [&](Value *V, unsigned Shift) { Add(ArrayRef(V), Shift); };
  Add(Reached, 0);
  // What the accessed pointers are stepped from, and not added to.
  SmallPtrSet<Value *, 16> Bases(from_range, Reached);
  for (size_t Next = 0; Next < Terms.size() && !Buffer.MayBeOffset; ++Next) {
    auto [V, Shift] = Terms[Next];
    Value *Scaled;
    const APInt *By;
    if (Kernel.Pointers.isRootOf(V, {{Index}}))
      continue;
    if (V->getType()->isPointerTy()) {
      Derivation D = Kernel.Pointers.derivationOf(V);
      Buffer.MayBeOffset = D.Kind == Derivation::Root;
      bool IsBase = Bases.contains(V);
      if (IsBase && D.From)
        Bases.insert(D.From);
      if (D.Kind == Derivation::Merged)
        for (Value *Arm : mergedValues(V)) {
          if (IsBase &&
              !is_contained(Kernel.Pointers.originsOf(Arm).Objects, Index))
            continue;
          if (IsBase)
            Bases.insert(Arm);
          AddOne(Arm, Shift);
        }
      AddOne(D.From, Shift), AddOne(D.After, Shift);
      if (D.Kind == Derivation::Indexed)
        for (auto Step = gep_type_begin(cast<User>(V)),
                  End = gep_type_end(cast<User>(V));
             Step != End; ++Step)
          if (Step.isSequential())
            AddOne(Step.getOperand(),
                   Shift + Log2_64_Ceil(Step.getSequentialElementStride(DL)));
    } else if (ComputeMaxSignificantBits(V, DL) + Shift <= MostOffsetBits) {
      continue;
    } else if (match(V, m_Shl(m_Value(Scaled), m_APInt(By)))) {
      AddOne(Scaled, Shift + By->getLimitedValue(64));
    } else if (match(V, m_c_Mul(m_Value(Scaled), m_APInt(By)))) {
      AddOne(Scaled, Shift + By->abs().ceilLogBase2());
    } else if (isa<PHINode, SelectInst>(V)) {
      Add(mergedValues(V), Shift);
    } else if (is_contained(Joins, Operator::getOpcode(V))) {
      Add(cast<User>(V)->operand_values(), Shift);
    } else if (std::optional<unsigned> Field = Kernel.Params.fieldOf(V);
               Field && Shift + Object::RivalBits <= MostOffsetBits) {
      Buffer.Rivals.push_back(*Field);
    } else {
      Buffer.MayBeOffset = true;
    }
  }
}

} // namespace

std::optional<ElementIndex> elementIndexOf(const Access &A,
                                           Provenance &Pointers,
                                           ArrayRef<Object> Accessed) {
  // Each takes a sum and a test, and 64 bits take four instructions.
  constexpr size_t MostTerms = 3;
  Sum Pointer(A.Pointer);
  while (Pointer.stepBack(A, Pointers))
    ;
  if (!Pointers.isRootOf(Pointer.Base, A.From) || A.From.Objects.size() != 1 ||
      Pointer.Strides.empty() || Pointer.Strides.size() > MostTerms ||
      !all_equal(make_second_range(Pointer.Strides)) || !A.fixedLength())
    return std::nullopt;
  const Object &Buffer = Accessed[A.From.Objects[0]];
  int64_t Stride = Pointer.Strides.front().second.getSExtValue();
  uint64_t Into = Pointer.Fixed.getZExtValue(), Length = *A.fixedLength();
  if (Stride <= 0 || Stride > INT32_MAX)
    return std::nullopt;
  ElementIndex Found{A.From.Objects[0], {}, 1};
  for (Value *Index : reverse(make_first_range(Pointer.Strides))) {
    Found.Terms.push_back({isa<SExtInst, ZExtInst>(Index)
                               ? cast<CastInst>(Index)->getOperand(0)
                               : Index,
                           !isa<ZExtInst>(Index)});
    if (Found.Terms.back().Index->getType()->getIntegerBitWidth() > 32)
      return std::nullopt;
  }
  if (!Pointer.Fixed.isSignedIntN(30))
    return std::nullopt;
  // Whole strides of the constant count as a term.
  int64_t Whole = divideFloorSigned(int64_t(Into), Stride);
  if (Whole < 0 || (Whole && !isLaidOut(Buffer.Kind))) {
    Found.Terms.push_back(
        {ConstantInt::getSigned(Type::getInt32Ty(A.First->getContext()), Whole),
         true});
    Into -= Whole * Stride;
  }
  if (isLaidOut(Buffer.Kind) && Length <= Buffer.Bytes &&
      Into <= Buffer.Bytes - Length && Buffer.Bytes <= INT32_MAX && Length) {
    Found.Count = (Buffer.Bytes - Length - Into) / Stride + 1;
    return Found;
  }
  if (Buffer.Kind != ObjectKind::Buffer || Stride % Buffer.unit() ||
      Length > Stride - Into)
    return std::nullopt;
  Found.Elements = Stride / Buffer.unit();
  return Found;
}

std::vector<Object> accessedObjects(KernelAccesses &Kernel) {
  std::vector<Object> All = Kernel.Pointers.objects();
  std::vector<SmallVector<Value *>> Reached(All.size());
  for (const Access &A : Kernel.All)
    for (unsigned Index : A.From.Objects) {
      Object &O = All[Index];
      O.LeastAlignment = Reached[Index].empty()
                             ? A.Alignment
                             : std::min(O.LeastAlignment, A.Alignment);
      if (uint64_t Length = A.fixedLength().value_or(0); Length <= UINT32_MAX)
        O.LongestAccess = std::max<uint32_t>(O.LongestAccess, Length);
      Reached[Index].push_back(A.Pointer);
    }
  for (auto [Index, O] : enumerate(All))
    if (O.Kind == ObjectKind::Buffer && !Kernel.Params.isSurelyPointer(O.Field))
      findRivals(O, Index, Reached[Index], Kernel);
  return All;
}

Value *alignedBaseOf(const Access &A, Provenance &Pointers) {
  auto IsAligned = [&](const APInt &Bytes) {
    return Bytes.countr_zero() >= Log2_32(A.Alignment);
  };
  Value *Base = A.Pointer;
  for (Sum Pointer(Base); Pointer.stepBack(A, Pointers);)
    if (IsAligned(Pointer.Fixed) &&
        all_of(make_second_range(Pointer.Strides), IsAligned))
      Base = Pointer.Base;
  return Base;
}

} // namespace gpubounds
