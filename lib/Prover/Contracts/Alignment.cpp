#include "Prover/Contracts/Alignment.h"

#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/PatternMatch.h"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace gpubounds {
namespace {

/// Writes a value as a sum of multiples of launch values.
class TermFinder {
public:
  TermFinder(const Access &A, Provenance &Pointers, PolynomialEncoder &Encoded,
             int &Steps)
      : A(A), Pointers(Pointers), Encoded(Encoded), Steps(Steps) {}

  /// Adds what \p V times \p Factor consists of.
  void add(Value *V, const Term &Factor);
  AlignmentTerms Found;

private:
  bool isAligned(const Term &T) const {
    return !T.Value.isTooLarge() && T.Value.content() % A.Alignment == 0;
  }
  static Term times(const Term &T, Wide By) { return derived(T.Value * By, T); }
  void addTerm(const Term &T);
  void addPointer(Value *Pointer, const Term &Factor);
  void addInteger(Value *V, const Term &Factor);
  void addMerge(Value *Merge, const Term &Factor);
  void addProduct(Value *Left, Value *Right, const Term &Factor);

  const Access &A;
  Provenance &Pointers;
  PolynomialEncoder &Encoded;
  int &Steps;
  SmallPtrSet<Value *, 8> Open;
  std::set<std::pair<Value *, Polynomial>> Done;
};

void TermFinder::addTerm(const Term &T) {
  if (T.Value.isTooLarge())
    Found.Values.push_back({1});
  else if (!isAligned(T))
    Found.Values.push_back(T);
}

/// On the way round a loop the factor can only gain factors. So by induction,
/// a phi that is met again adds nothing.
void TermFinder::addMerge(Value *Merge, const Term &Factor) {
  if (!Open.insert(Merge).second)
    return;
  for (Value *Incoming : mergedValues(Merge))
    add(Incoming, Factor);
  Open.erase(Merge);
}

void TermFinder::addProduct(Value *Left, Value *Right, const Term &Factor) {
  TermFinder Inner(A, Pointers, Encoded, Steps);
  Inner.add(Right, {1});
  if (Inner.Found.HasRoot)
    return add(Left, Factor);
  for (const Term &T : Inner.Found.Values)
    add(Left, derived(Factor.Value * T.Value, Factor, T));
}

void TermFinder::addPointer(Value *Pointer, const Term &Factor) {
  Derivation D = Pointers.derivationOf(Pointer);
  if (D.Kind == Derivation::Merged)
    return addMerge(Pointer, Factor);
  if (D.Kind == Derivation::Root) {
    // The address of another object is a number like any other.
    if (Pointers.isRootOf(Pointer, A.From))
      Found.HasRoot = true;
    else
      addTerm(Factor);
  } else if (auto *Mask = dyn_cast<IntrinsicInst>(Pointer);
             Mask && D.Kind == Derivation::Rebuilt) {
    add(Mask->getArgOperand(1), Factor);
  } else {
    add(D.Kind == Derivation::Rebuilt ? D.After : D.From, Factor);
  }
  if (D.Kind != Derivation::Indexed)
    return;
  const DataLayout &DL = A.First->getDataLayout();
  unsigned Bits = DL.getIndexTypeSizeInBits(Pointer->getType());
  SmallMapVector<Value *, APInt, 4> Scaled;
  APInt Fixed(Bits, 0);
  if (!cast<GEPOperator>(Pointer)->collectOffset(DL, Bits, Scaled, Fixed))
    return addTerm(Factor);
  addTerm(times(Factor, Fixed.getSExtValue()));
  for (auto &[Index, Scale] : Scaled)
    add(Index, times(Factor, Scale.getSExtValue()));
}

void TermFinder::addInteger(Value *V, const Term &Factor) {
  auto *Op = dyn_cast<Operator>(V);
  auto *Fixed = Op && Op->getNumOperands() == 2
                    ? dyn_cast<ConstantInt>(Op->getOperand(1))
                    : nullptr;
  auto Scaled = [&](uint64_t Shift) {
    return times(Factor, pow2(std::min<uint64_t>(Shift, 7)));
  };
  if (Value *Unit;
      match(V, m_Sub(m_Value(), m_IRem(m_Value(), m_Value(Unit)))) &&
      cast<User>(Op->getOperand(1))->getOperand(0) == Op->getOperand(0))
    return add(Unit, Factor);
  switch (Op ? Op->getOpcode() : 0) {
  case Instruction::PHI:
  case Instruction::Select:
    return addMerge(V, Factor);
  case Instruction::Mul:
    return addProduct(Op->getOperand(0), Op->getOperand(1), Factor);
  case Instruction::Shl:
    return add(Op->getOperand(0), Scaled(Fixed ? Fixed->getLimitedValue() : 0));
  case Instruction::And:
    if (Fixed && isAligned(Scaled(Fixed->getValue().countr_zero())))
      return;
    return add(Op->getOperand(0), Factor);
  case Instruction::Call:
    if (!isa<MinMaxIntrinsic>(V))
      break;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Or:
  case Instruction::Xor:
  case Instruction::URem:
  case Instruction::SRem:
    add(Op->getOperand(1), Factor);
    [[fallthrough]];
  case Instruction::SExt:
  case Instruction::ZExt:
  case Instruction::Trunc:
  case Instruction::PtrToInt:
    return add(Op->getOperand(0), Factor);
  default:
    break;
  }
  addTerm(Factor);
}

void TermFinder::add(Value *V, const Term &Factor) {
  if (isAligned(Factor) || !Done.emplace(V, Factor.Value).second)
    return;
  if (--Steps < 0)
    return addTerm(Factor);
  if (V->getType()->isPointerTy())
    return addPointer(V, Factor);
  unsigned Bits = V->getType()->getScalarSizeInBits();
  if (!V->getType()->isIntegerTy() || Bits < 8 || Bits > 64)
    return addTerm(Factor);
  Term Whole = Encoded.settled(V, ProgramPoint(A));

  if (!Whole.Value.isUniform() || isa<PtrToIntOperator>(V))
    return addInteger(V, Factor);
  addTerm(derived(Whole.Value * Factor.Value, Whole, Factor));
}

} // namespace

AlignmentTerms alignmentTerms(const Access &A, Value *Aligned,
                              Provenance &Pointers,
                              PolynomialEncoder &Encoded) {
  int Steps = 400;
  TermFinder Finder(A, Pointers, Encoded, Steps);
  Finder.add(Aligned, {1});
  return std::move(Finder.Found);
}

} // namespace gpubounds
