#pragma once

#include "llvm/IR/PatternMatch.h"

namespace gpubounds {

/// Whether \p Integer is computed in a way that gives offsets, not addresses.
inline bool isPlainOffset(llvm::Value *Integer, unsigned Depth = 8) {
  using namespace llvm;
  using namespace llvm::PatternMatch;
  auto *I = dyn_cast<Instruction>(Integer);
  if (!I || !Depth)
    return isa<ConstantInt>(Integer);
  switch (I->getOpcode()) {
  case Instruction::Shl:
    // That may be the top half of an address, as after a shuffle.
    return !match(I->getOperand(1), m_SpecificInt(32));
  case Instruction::Mul:
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::URem:
    return true;
  case Instruction::Add:
  case Instruction::Sub:
    return isPlainOffset(I->getOperand(0), Depth - 1) &&
           isPlainOffset(I->getOperand(1), Depth - 1);
  default:
    return false;
  }
}

} // namespace gpubounds
