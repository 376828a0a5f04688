#include "Analysis/Indexing.h"
#include "Normalize/ConstantOffsets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/DataLayout.h"
#include "llvm/IR/Function.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/Instructions.h"
#include "llvm/IR/Operator.h"

using namespace llvm;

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

/// Whether anything that is added to \p Buffer's pointer on the way to one of
/// \p Work is wide enough to be an address itself.
bool mayAddAddress(SmallVector<Value *> Work, unsigned Buffer,
                   Provenance &Pointers, const DataLayout &DL) {
  // The addresses that cudaMalloc gives have 47.
  constexpr unsigned MostOffsetBits = 44;
  constexpr unsigned Sums[] = {Instruction::Add, Instruction::Sub,
                               Instruction::And, Instruction::Or,
                               Instruction::PtrToInt};
  auto IsWide = [&](Value *Index, unsigned StrideBits) {
    return ComputeMaxSignificantBits(Index, DL) + StrideBits > MostOffsetBits;
  };
  for (SmallPtrSet<Value *, 16> Seen; !Work.empty();) {
    Value *V = Work.pop_back_val();
    if (!Seen.insert(V).second || Pointers.isRootOf(V, {{Buffer}}))
      continue;
    if (V->getType()->isIntegerTy()) {
      if (!IsWide(V, 0))
        continue;
      if (isa<PHINode, SelectInst>(V))
        append_range(Work, mergedValues(V));
      else if (is_contained(Sums, Operator::getOpcode(V)))
        append_range(Work, cast<User>(V)->operand_values());
      else
        return true;
      continue;
    }
    Derivation D = Pointers.derivationOf(V);
    if (D.Kind == Derivation::Root)
      return true;
    if (D.Kind == Derivation::Merged)
      append_range(Work, mergedValues(V));
    for (Value *Earlier : {D.From, D.After})
      if (Earlier)
        Work.push_back(Earlier);
    if (D.Kind == Derivation::Indexed)
      for (auto Step = gep_type_begin(cast<User>(V)),
                End = gep_type_end(cast<User>(V));
           Step != End; ++Step)
        if (Step.isSequential() &&
            IsWide(Step.getOperand(),
                   Log2_64_Ceil(Step.getSequentialElementStride(DL))))
          return true;
  }
  return false;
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
    O.MayBeOffset = O.Kind == ObjectKind::Buffer &&
                    !Kernel.Params.isSurelyPointer(O.Field) &&
                    mayAddAddress(Reached[Index], Index, Kernel.Pointers,
                                  Kernel.Clean.getDataLayout());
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
