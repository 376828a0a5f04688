#include "Instrument/Versioning/RangeArithmetic.h"

#include "llvm/Analysis/ValueTracking.h"

using namespace llvm;

namespace gpubounds {

void RangeArithmetic::overflowsIf(ValueRange &R, Value *Condition) {
  R.MayOverflow = B.CreateOr(R.MayOverflow, Condition);
}

RangeArithmetic::Magnitude RangeArithmetic::magnitudeOf(Value *V) {
  unsigned Bits =
      64 - ComputeNumSignBits(V, B.GetInsertBlock()->getDataLayout());
  return Magnitudes.lookup_or(V, Magnitude{uint64_t(1) << Bits, B.getFalse()});
}

RangeArithmetic::Magnitude RangeArithmetic::limit(Value *V, unsigned Bits) {
  uint64_t Most = uint64_t(1) << Bits;
  if (Magnitude Known = magnitudeOf(V); Known.Most <= Most)
    return Known;
  // The top half alone tells, if the limit lies in it.
  unsigned Dropped = Bits < 32 ? 0 : 32;
  Type *Int = B.getIntNTy(64 - Dropped);
  Value *Shifted = B.CreateAdd(B.CreateTrunc(B.CreateLShr(V, Dropped), Int),
                               ConstantInt::get(Int, Most >> Dropped));
  return {Most, B.CreateICmpUGE(Shifted,
                                ConstantInt::get(Int, Most >> Dropped << 1))};
}

Value *RangeArithmetic::exact(Instruction::BinaryOps How, Value *Left,
                              Value *Right, ValueRange &Result) {
  bool IsProduct = How == Instruction::Mul;
  if (!Left->getType()->isIntegerTy(64)) {
    Value *Both = B.CreateBinaryIntrinsic(
        IsProduct                 ? Intrinsic::smul_with_overflow
        : How == Instruction::Add ? Intrinsic::sadd_with_overflow
                                  : Intrinsic::ssub_with_overflow,
        Left, Right);
    overflowsIf(Result, B.CreateExtractValue(Both, 1));
    return B.CreateExtractValue(Both, 0);
  }
  // An exact test of 64 bits takes many instructions. Huge operands are rare,
  // and a chain of steps shares the tests for them. An offset into unknown
  // memory is 2^61, and comes first in its sum.
  unsigned RightBits =
      IsProduct ? std::min(Log2_64_Ceil(magnitudeOf(Right).Most), 31u) : 58;
  Magnitude Second = limit(Right, RightBits), First = magnitudeOf(Left);
  if (IsProduct || First.Most > INT64_MAX - Second.Most)
    First = limit(Left, IsProduct ? 62 - RightBits : 62);
  Magnitude Own{IsProduct ? First.Most * Second.Most : First.Most + Second.Most,
                B.CreateOr(First.IsLarger, Second.IsLarger)};
  overflowsIf(Result, Own.IsLarger);
  Value *Made = B.CreateBinOp(How, Left, Right);
  if (isa<Instruction>(Made))
    Magnitudes[Made] = Own;
  return Made;
}

ValueRange RangeArithmetic::endByEnd(Instruction::BinaryOps How,
                                     const ValueRange &Left,
                                     const ValueRange &Right) {
  ValueRange R{nullptr, nullptr,
               B.CreateOr(Left.MayOverflow, Right.MayOverflow)};
  R.Low = exact(How, Left.Low, Right.Low, R);
  R.High = exact(How, Left.High, Right.High, R);
  return R;
}

ValueRange RangeArithmetic::add(const ValueRange &Left,
                                const ValueRange &Right) {
  return endByEnd(Instruction::Add, Left, Right);
}

ValueRange RangeArithmetic::subtract(const ValueRange &Left,
                                     const ValueRange &Right) {
  return endByEnd(Instruction::Sub, Left,
                  {Right.High, Right.Low, Right.MayOverflow});
}

/// A factor that turns out negative at run time is rare, and is taken for an
/// overflow.
ValueRange RangeArithmetic::scale(const ValueRange &R, Value *Factor) {
  ValueRange Scaled = R;
  Scaled.Low = exact(Instruction::Mul, R.Low, Factor, Scaled);
  Scaled.High = exact(Instruction::Mul, R.High, Factor, Scaled);
  if (auto *Fixed = dyn_cast<ConstantInt>(Factor); Fixed && Fixed->isNegative())
    std::swap(Scaled.Low, Scaled.High);
  else
    overflowsIf(Scaled, B.CreateIsNeg(Factor));
  return Scaled;
}

/// The result is the same number, or else may have overflowed.
ValueRange RangeArithmetic::convert(ValueRange R, Instruction::CastOps Cast,
                                    Type *To) {
  if (Cast == Instruction::ZExt)
    overflowsIf(R, B.CreateIsNeg(R.Low));
  for (Value **End : {&R.Low, &R.High}) {
    Value *Old = std::exchange(*End, B.CreateSExtOrTrunc(*End, To));
    if (Cast == Instruction::Trunc)
      overflowsIf(R, B.CreateICmpNE(B.CreateSExt(*End, Old->getType()), Old));
  }
  return R;
}

} // namespace gpubounds
