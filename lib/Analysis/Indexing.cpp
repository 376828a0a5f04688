#include "Analysis/Indexing.h"
#include "Normalize/ConstantOffsets.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/IR/DataLayout.h"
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

} // namespace

std::optional<ElementIndex> elementIndexOf(const Access &A,
                                           Provenance &Pointers) {
  Sum Pointer(A.Pointer);
  while (Pointer.stepBack(A, Pointers))
    ;
  if (!Pointers.isRootOf(Pointer.Base, A.From) || A.From.Objects.size() != 1 ||
      Pointer.Strides.size() != 1 || !A.fixedLength())
    return std::nullopt;
  const Object &Buffer = Pointers.objects()[A.From.Objects[0]];
  auto &[Index, Scale] = Pointer.Strides.front();
  uint64_t Stride = Scale.getZExtValue(), Into = Pointer.Fixed.getZExtValue();
  if (Buffer.Kind != ObjectKind::Buffer || !Buffer.ElementBytes ||
      Stride > INT32_MAX || Stride % Buffer.ElementBytes ||
      !isPowerOf2_64(Stride / Buffer.ElementBytes) || Into > Stride ||
      *A.fixedLength() > Stride - Into)
    return std::nullopt;

  ElementIndex Found{A.From.Objects[0], Index, !isa<ZExtInst>(Index),
                     Stride / Buffer.ElementBytes};
  if (isa<SExtInst, ZExtInst>(Index))
    Found.Index = cast<CastInst>(Index)->getOperand(0);
  if (Found.Index->getType()->getIntegerBitWidth() > 32)
    return std::nullopt;
  return Found;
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
