// Emits arithmetic on ranges, with tests that it does not overflow.
#pragma once

#include "llvm/IR/IRBuilder.h"

namespace gpubounds {

/// Unless MayOverflow is true, every value lies from Low to High, read as
/// signed, and no signed overflow lay on the way there.
struct ValueRange {
  llvm::Value *Low, *High, *MayOverflow;
};

class RangeArithmetic {
public:
  explicit RangeArithmetic(llvm::IRBuilder<> &B) : B(B) {}

  ValueRange point(llvm::Value *V) { return {V, V, B.getFalse()}; }
  void overflowsIf(ValueRange &R, llvm::Value *Condition);
  /// A sum, a difference or a product, whose overflow counts for \p Result.
  llvm::Value *exact(llvm::Instruction::BinaryOps How, llvm::Value *Left,
                     llvm::Value *Right, ValueRange &Result);
  ValueRange add(const ValueRange &Left, const ValueRange &Right);
  ValueRange subtract(const ValueRange &Left, const ValueRange &Right);
  ValueRange scale(const ValueRange &R, llvm::Value *Factor);
  ValueRange convert(ValueRange R, llvm::Instruction::CastOps Cast,
                     llvm::Type *To);

protected:
  llvm::IRBuilder<> &B;

private:
  ValueRange endByEnd(llvm::Instruction::BinaryOps How, const ValueRange &Left,
                      const ValueRange &Right);

  /// No value is further from zero than Most, unless IsLarger is true.
  struct Magnitude {
    uint64_t Most;
    llvm::Value *IsLarger;
  };
  Magnitude magnitudeOf(llvm::Value *V);
  /// Tests that \p V is at most 2^Bits, unless that is known.
  Magnitude limit(llvm::Value *V, unsigned Bits);

  llvm::DenseMap<llvm::Value *, Magnitude> Magnitudes;
};

} // namespace gpubounds
