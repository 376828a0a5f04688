// What LLVM's integer operators compute, in unbounded integers. Every encoder
// takes its arithmetic from here, so this is the one reading that proofs trust.
//
// Each result is congruent to the instruction's bits. An algebra supplies:
//
//   constant, input, make  as in ExprBuilder
//   bits(V)                a number that is congruent to V's bits
//   read(V, IsSigned)      the number that those bits stand for
//   index(V)               V as a GEP reads it
//   signedOperand(V)       V, for an operation that must not overflow
//   mustFit(X)             X, the result of such an operation
//   definedIf(X, Slack)    X, which may be anything where Slack is negative
//   dividedBy(V, B, Make)  what Make gives, if V, whose number is B, is
//   positive isNotNegative(V, X)    whether it takes X, the number of V, not to
//   be unknown(Low, High)     some number in that range
#pragma once

#include "Analysis/Geometry.h"
#include "Normalize/Marks.h"

#include "llvm/IR/DataLayout.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Operator.h"

namespace gpubounds {

/// The base of an algebra, which makes the operators from its primitives.
template <class Algebra, class Number> class Operators {
public:
  Number add(const Number &A, const Number &B) {
    return self().make(Op::Add, A, B);
  }
  Number times(const Number &A, Wide Factor) {
    return self().make(Op::Mul, A, self().constant(Factor));
  }
  Number sub(const Number &A, const Number &B) { return add(A, times(B, -1)); }

  /// Nothing if \p I is not an operator of integers. Those must have at most 64
  /// bits.
  std::optional<Number> lower(llvm::Instruction &I) {
    using namespace llvm;
    if (isa<TruncInst>(I))
      return self().bits(I.getOperand(0));
    if (isa<SExtInst, ZExtInst>(I))
      return self().read(I.getOperand(0), isa<SExtInst>(I));
    if (auto *Call = dyn_cast<IntrinsicInst>(&I))
      return intrinsic(*Call);
    auto *Binary = dyn_cast<BinaryOperator>(&I);
    if (!Binary)
      return std::nullopt;
    return Binary->isIntDivRem()        ? division(*Binary)
           : Binary->isBitwiseLogicOp() ? bitwise(*Binary)
           : Binary->isShift()          ? shift(*Binary)
                                        : arithmetic(*Binary);
  }

  /// Where \p GEP leads from \p Base.
  Number indexed(llvm::GEPOperator &GEP, Number Base,
                 const llvm::DataLayout &DL) {
    unsigned Bits = DL.getIndexTypeSizeInBits(GEP.getType());
    llvm::SmallMapVector<llvm::Value *, llvm::APInt, 4> Scaled;
    llvm::APInt Fixed(Bits, 0);
    [[maybe_unused]] bool IsSized = GEP.collectOffset(DL, Bits, Scaled, Fixed);
    assert(IsSized && "NVPTX has no scalable vectors");
    Base = add(Base, self().constant(Fixed.getSExtValue()));
    for (auto &[Index, Scale] : Scaled)
      Base = add(Base, times(self().index(Index), Scale.getSExtValue()));
    return Base;
  }

private:
  friend Algebra;
  Operators() = default;

  Algebra &self() { return static_cast<Algebra &>(*this); }
  static unsigned widthOf(llvm::Instruction &I) {
    return I.getType()->getIntegerBitWidth();
  }
  std::pair<Number, Number> readBoth(llvm::Instruction &I, bool IsSigned) {
    return {self().read(I.getOperand(0), IsSigned),
            self().read(I.getOperand(1), IsSigned)};
  }
  /// Overflow is judged on the operands as signed numbers.
  Number operand(llvm::Instruction &I, unsigned Index) {
    return isSignedOperation(I) ? self().signedOperand(I.getOperand(Index))
                                : self().bits(I.getOperand(Index));
  }
  Number result(llvm::Instruction &I, const Number &X) {
    return isSignedOperation(I) ? self().mustFit(X) : X;
  }

  Number arithmetic(llvm::BinaryOperator &I) {
    using llvm::Instruction;
    Number A = operand(I, 0), B = operand(I, 1);
    assert(llvm::is_contained(
        {Instruction::Add, Instruction::Sub, Instruction::Mul}, I.getOpcode()));
    return result(I, I.getOpcode() == Instruction::Add ? add(A, B)
                     : I.getOpcode() == Instruction::Sub
                         ? sub(A, B)
                         : self().make(Op::Mul, A, B));
  }

  Number shift(llvm::BinaryOperator &I) {
    bool IsLeft = I.getOpcode() == llvm::Instruction::Shl;
    Number A = IsLeft ? operand(I, 0)
                      : self().read(I.getOperand(0), I.isArithmeticShift());
    Number By = self().read(I.getOperand(1), false);
    Number Shifted =
        self().make(IsLeft ? Op::Mul : Op::Div, A, self().make(Op::Pow2, By));
    return result(
        I, self().definedIf(Shifted, sub(self().constant(widthOf(I) - 1), By)));
  }

  Number division(llvm::BinaryOperator &I) {
    using llvm::Instruction;
    unsigned Opcode = I.getOpcode();
    bool IsSigned = Opcode == Instruction::SDiv || Opcode == Instruction::SRem;
    Op Floor = Opcode == Instruction::SRem || Opcode == Instruction::URem
                   ? Op::Mod
                   : Op::Div;
    std::pair<Number, Number> Both = readBoth(I, IsSigned);
    Number &A = Both.first, &B = Both.second;
    return self().dividedBy(I.getOperand(1), B, [&] {
      if (!IsSigned || self().isNotNegative(I.getOperand(0), A))
        return self().make(Floor, A, B);
      // Both the quotient and the remainder go toward zero.
      Number Down = self().make(Floor, A, B);
      return self().make(Op::Select, A, Down,
                         times(self().make(Floor, times(A, -1), B), -1));
    });
  }

  /// The low bits of a congruent number are right as they stand.
  Number masked(const Number &A, const llvm::APInt &Mask) {
    if (!Mask.isShiftedMask())
      return self().make(Op::BitAnd, A, self().constant(Mask.getZExtValue()));
    Wide Unit = pow2(Mask.countr_zero());
    Number Low = Mask.isNegative()
                     ? A
                     : self().make(Op::Mod, A,
                                   self().constant(pow2(Mask.getActiveBits())));
    return Unit == 1
               ? Low
               : times(self().make(Op::Div, Low, self().constant(Unit)), Unit);
  }

  Number bitwise(llvm::BinaryOperator &I) {
    using namespace llvm;
    Value *Left = I.getOperand(0), *Right = I.getOperand(1);
    if (isa<ConstantInt>(Left))
      std::swap(Left, Right);
    auto *Mask = dyn_cast<ConstantInt>(Right);
    Number A = Mask ? self().bits(Left) : self().read(Left, false);
    if (Mask && Mask->isMinusOne() && I.getOpcode() == Instruction::Xor)
      return sub(self().constant(-1), A);
    Number B = Mask ? self().constant(Mask->getZExtValue())
                    : self().read(Right, false);
    Number Both =
        Mask ? masked(A, Mask->getValue())
             : self().make(widthOf(I) == 1 ? Op::Min : Op::BitAnd, A, B);
    if (I.getOpcode() == Instruction::And)
      return Both;
    return sub(add(A, B),
               times(Both, I.getOpcode() == Instruction::Or ? 1 : 2));
  }

  std::optional<Number> intrinsic(llvm::IntrinsicInst &I) {
    using namespace llvm;
    if (std::optional<Input> Dimension = dimensionReadBy(&I))
      return self().input(*Dimension);
    if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I)) {
      auto [A, B] = readBoth(I, Extreme->isSigned());
      return self().make(Extreme->isMin() ? Op::Min : Op::Max, A, B);
    }
    switch (Intrinsic::ID Id = I.getIntrinsicID()) {
    case Intrinsic::expect:
      return self().bits(I.getArgOperand(0));
    case Intrinsic::abs: {
      Number A = self().read(I.getArgOperand(0), true);
      Number Size = self().make(Op::Max, A, times(A, -1));
      return self().mustFit(self().make(Op::Max, Size, self().constant(0)));
    }
    case Intrinsic::nvvm_mulhi_i:
    case Intrinsic::nvvm_mulhi_ll:
    case Intrinsic::nvvm_mulhi_ui:
    case Intrinsic::nvvm_mulhi_ull: {
      auto [A, B] = readBoth(I, Id == Intrinsic::nvvm_mulhi_i ||
                                    Id == Intrinsic::nvvm_mulhi_ll);
      return self().make(Op::Div, self().make(Op::Mul, A, B),
                         self().constant(pow2(widthOf(I))));
    }
    case Intrinsic::ctpop:
    case Intrinsic::ctlz:
    case Intrinsic::cttz:
      return self().unknown(0, widthOf(I));
    case Intrinsic::nvvm_read_ptx_sreg_laneid:
      return self().unknown(0, 31);
    case Intrinsic::nvvm_read_ptx_sreg_warpsize:
      return self().constant(32);
    default:
      return std::nullopt;
    }
  }
};

} // namespace gpubounds
