#include "Frontend/Ptx/Recovery/Recovery.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/ValueTracking.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds::ptx {
namespace {

/// LLVM's own analysis looks only six operations deep. It is sound here, as no
/// lifted instruction has a flag.
class BitTracker {
public:
  explicit BitTracker(const DataLayout &DL) : DL(DL) {}

  KnownBits of(const Value *V) const {
    auto It = Known.find(V);
    return It != Known.end() ? It->second : computeKnownBits(V, DL);
  }
  KnownBits compute(const Instruction &I) const;
  /// A plainer form of \p I, or null.
  Value *plainer(Instruction &I) const;

  BitFacts Known;

private:
  const DataLayout &DL;
};

KnownBits BitTracker::compute(const Instruction &I) const {
  auto Of = [&](unsigned Index) { return of(I.getOperand(Index)); };
  unsigned Bits = I.getType()->getIntegerBitWidth();
  bool ShiftsFixed = I.isShift() && isa<ConstantInt>(I.getOperand(1));
  switch (I.isShift() && !ShiftsFixed ? 0 : I.getOpcode()) {
  case Instruction::Add:
    return KnownBits::add(Of(0), Of(1));
  case Instruction::Sub:
    return KnownBits::sub(Of(0), Of(1));
  case Instruction::Mul:
    return KnownBits::mul(Of(0), Of(1));
  case Instruction::And:
    return Of(0) & Of(1);
  case Instruction::Or:
    return Of(0) | Of(1);
  case Instruction::Xor:
    return Of(0) ^ Of(1);
  case Instruction::Shl:
    return KnownBits::shl(Of(0), Of(1));
  case Instruction::LShr:
    return KnownBits::lshr(Of(0), Of(1));
  case Instruction::AShr:
    return KnownBits::ashr(Of(0), Of(1));
  case Instruction::SExt:
    return Of(0).sext(Bits);
  case Instruction::ZExt:
  case Instruction::Trunc:
    return Of(0).zextOrTrunc(Bits);
  case Instruction::Select:
    return Of(1).intersectWith(Of(2));
  default:
    return computeKnownBits(&I, DL);
  }
}

Value *BitTracker::plainer(Instruction &I) const {
  IRBuilder<> B(&I);
  Value *X, *Y;
  const APInt *Mask;
  if (I.getType()->isIntegerTy(1))
    return nullptr;
  if (match(&I, m_c_And(m_Value(X), m_APInt(Mask)))) {
    // A mask that keeps one stretch of bits is a remainder and a quotient.
    KnownBits Own = of(X);
    APInt Needed = *Mask & ~Own.Zero;
    if (Needed.isZero())
      return ConstantInt::get(I.getType(), 0);
    APInt Low =
        APInt::getLowBitsSet(Mask->getBitWidth(), Needed.getActiveBits());
    if ((*Mask | Own.Zero).isAllOnes())
      return X;
    if (Low != *Mask && Low.isSubsetOf(*Mask | Own.Zero))
      return B.CreateAnd(X, Low);
    // (x << 3) & 56 is (x & 7) << 3, which other indices have too.
    const APInt *By;
    if (match(X, m_Shl(m_Value(Y), m_APInt(By))) &&
        By->ult(Mask->getBitWidth()))
      return B.CreateShl(B.CreateAnd(Y, Mask->lshr(*By)), *By);
    return nullptr;
  }
  if (match(&I, m_c_Or(m_Not(m_Value(X)), m_APInt(Mask))))
    return B.CreateNot(B.CreateAnd(X, ~*Mask));
  if (match(&I, m_CombineOr(m_Or(m_Value(X), m_Value(Y)),
                            m_Xor(m_Value(X), m_Value(Y)))) &&
      KnownBits::haveNoCommonBitsSet(of(X), of(Y)))
    return B.CreateAdd(X, Y);
  return nullptr;
}

} // namespace

BitFacts recoverSums(Function &F) {
  BitTracker Bits(F.getDataLayout());
  for (BasicBlock *Block : ReversePostOrderTraversal<Function *>(&F))
    for (auto It = Block->begin(); It != Block->end();) {
      Instruction &I = *It;
      Instruction *Before = I.getPrevNode();
      if (!I.getType()->isIntegerTy()) {
        ++It;
        continue;
      }
      KnownBits Own = Bits.compute(I);
      if (auto Earlier = Bits.Known.find(&I); Earlier != Bits.Known.end())
        Own = Own.unionWith(Earlier->second);
      Value *Plainer = Bits.plainer(I);
      if (!Plainer) {
        Bits.Known[&I] = Own, ++It;
        continue;
      }
      // An `or` shows more of the bits than the sum does.
      if (isa<Instruction>(Plainer))
        Bits.Known[Plainer] = Own.unionWith(Bits.of(Plainer));
      I.replaceAllUsesWith(Plainer);
      Bits.Known.erase(&I), I.eraseFromParent();
      // What was made for it comes next.
      It = Before ? std::next(Before->getIterator()) : Block->begin();
    }
  return std::move(Bits.Known);
}

} // namespace gpubounds::ptx
