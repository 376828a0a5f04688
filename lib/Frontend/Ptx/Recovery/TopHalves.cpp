#include "Frontend/Ptx/Recovery/Recovery.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/ADT/SetVector.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds::ptx {

constexpr unsigned Half = 32;

/// Adds the sums and phis from which \p V is made to \p Found. False unless all
/// that enters them has zeros in its lower half.
static bool collect(Value *V, SmallSetVector<Instruction *, 8> &Found) {
  constexpr size_t Most = 32;
  const APInt *C;
  if (match(V, m_APInt(C)))
    return C->countr_zero() >= Half;
  if (match(V, m_Shl(m_Value(), m_APInt(C))))
    return C->uge(Half) && C->ult(2 * Half);
  auto *I = dyn_cast<Instruction>(V);
  if (!I || Found.size() == Most ||
      !is_contained<unsigned>(
          {Instruction::PHI, Instruction::Add, Instruction::Sub},
          I->getOpcode()))
    return false;
  return !Found.insert(I) || all_of(I->operand_values(), [&](Value *Operand) {
    return collect(Operand, Found);
  });
}

/// The top half of \p V, which collect() has accepted.
static Value *topHalfOf(Value *V, DenseMap<Value *, Value *> &Known) {
  if (Value *Made = Known.lookup(V))
    return Made;
  Type *Short = Type::getIntNTy(V->getContext(), Half);
  if (const APInt *C; match(V, m_APInt(C)))
    return ConstantInt::get(Short, C->extractBits(Half, Half));
  IRBuilder<> B(cast<Instruction>(V));
  if (auto *Phi = dyn_cast<PHINode>(V)) {
    PHINode *Own = B.CreatePHI(Short, Phi->getNumIncomingValues());
    Known[V] = Own;
    for (auto [Incoming, From] : zip(Phi->incoming_values(), Phi->blocks()))
      Own->addIncoming(topHalfOf(Incoming, Known), From);
    return Own;
  }
  Value *X, *Made;
  if (uint64_t By; match(V, m_Shl(m_Value(X), m_ConstantInt(By)))) {
    Made = B.CreateShl(B.CreateTrunc(X, Short), By - Half);
  } else {
    auto *Sum = cast<BinaryOperator>(V);
    Value *Left = topHalfOf(Sum->getOperand(0), Known),
          *Right = topHalfOf(Sum->getOperand(1), Known);
    Made = B.CreateBinOp(Sum->getOpcode(), Left, Right);
  }
  return Known[V] = Made;
}

void recoverTopHalves(Function &F) {
  DenseMap<Value *, Value *> Known;
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (Instruction &I : *Block) {
      SmallSetVector<Instruction *, 8> Found;
      if (Value *X; I.getType()->isIntegerTy(2 * Half) &&
                    match(&I, m_Shr(m_Value(X), m_SpecificInt(Half))) &&
                    collect(X, Found)) {
        Value *Top = topHalfOf(X, Known);
        I.replaceAllUsesWith(IRBuilder<>(&I).CreateIntCast(
            Top, I.getType(), I.getOpcode() == Instruction::AShr));
      }
    }
}

} // namespace gpubounds::ptx
