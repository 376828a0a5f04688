// Tells which values of a variant are computed alike, before the optimiser has
// made them one.
#pragma once

#include "llvm/IR/IntrinsicInst.h"

#include <map>

namespace gpubounds {

class Representatives {
public:
  llvm::Value *of(llvm::Value *V, unsigned Depth = 12) {
    using namespace llvm;
    auto *I = dyn_cast<Instruction>(V);
    if (!I || !Depth || !isa<BinaryOperator, CastInst, IntrinsicInst>(I) ||
        I->mayReadOrWriteMemory())
      return V;
    if (Value *Known = ByValue.lookup(V))
      return Known;
    std::vector<Value *> Operands;
    for (Value *Operand : I->operands())
      Operands.push_back(of(Operand, Depth - 1));
    return ByValue[V] =
               ByForm.try_emplace({I->getOpcode(), I->getType(), Operands}, V)
                   .first->second;
  }

private:
  using Form = std::tuple<unsigned, llvm::Type *, std::vector<llvm::Value *>>;

  llvm::DenseMap<llvm::Value *, llvm::Value *> ByValue;
  std::map<Form, llvm::Value *> ByForm;
};

} // namespace gpubounds
