#include "Prover/Contracts/PolynomialEncoder.h"
#include "Normalize/Assumptions.h"

#include "llvm/ADT/PostOrderIterator.h"
#include "llvm/Analysis/CFG.h"
#include "llvm/IR/GetElementPtrTypeIterator.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/Module.h"

using namespace llvm;

namespace gpubounds {

/// Below it are the launch's values and the block's and the thread's index.
constexpr unsigned FirstBlockLevel = 3;
constexpr Wide LargestAddress = pow2(62);

Interval rangeOfType(unsigned Bits, bool IsSigned) {
  return IsSigned ? Interval{-pow2(Bits - 1), pow2(Bits - 1) - 1}
                  : Interval{0, pow2(Bits) - 1};
}

Term derived(Polynomial Value, const Term &A, const Term &B) {
  Term Result{std::move(Value), A.Needs, A.Signed};
  Result.Needs |= B.Needs;
  for (const auto &Step : B.Signed)
    if (!is_contained(Result.Signed, Step))
      Result.Signed.push_back(Step);
  return Result;
}

PolynomialEncoder::PolynomialEncoder(KernelAccesses &Kernel,
                                     const DominatorTree &Dominators,
                                     const LoopInfo &Loops,
                                     const Assumptions &GivenUp)
    : Kernel(Kernel), Dominators(Dominators), Loops(Loops), GivenUp(GivenUp) {
  ReversePostOrderTraversal<const Function *> Order(&Kernel.Clean);
  for (const BasicBlock *Block : Order)
    Levels.try_emplace(Block, FirstBlockLevel + Levels.size());
  IsReducible = !containsIrreducibleCFG<const BasicBlock *>(Order, Loops);
  Scopes.emplace_back();
}

unsigned PolynomialEncoder::bitsOf(const Value *V) const {
  return Kernel.Clean.getDataLayout().getTypeSizeInBits(V->getType());
}

const BasicBlock *PolynomialEncoder::blockOf(const Value *V) const {
  const auto *I = dyn_cast<Instruction>(V);
  return I ? I->getParent() : &Kernel.Clean.getEntryBlock();
}

unsigned PolynomialEncoder::levelAt(const Value *V) const {
  return Levels.lookup(blockOf(V));
}

Polynomial PolynomialEncoder::launchInput(InputKind Kind, unsigned Index) {
  Interval Range{-LargestAddress, LargestAddress};
  if (Kind == InputKind::Field) {
    const Field &F = Kernel.Params.fields()[Index];
    Range = rangeOfType(8 * F.Bytes, F.IsSigned);
  } else if (Kind == InputKind::GridDim) {
    Range = {1, Index == 0 ? pow2(31) - 1 : 65535};
  } else if (Kind == InputKind::DynamicShared) {
    Range = rangeOfType(32, false);
  } else if (Kind == InputKind::BlockDim) {
    Range = {1, std::min(mostThreads(Kernel.Clean), Index == 2 ? 64u : 1024u)};
  }
  return Atoms.input({Kind, Index}, Range);
}

Polynomial PolynomialEncoder::threadInput(InputKind Kind, InputKind Extent,
                                          unsigned Axis) {
  Polynomial Last = launchInput(Extent, Axis) - 1;
  Polynomial Index = Atoms.input({Kind, Axis}, {0, Atoms.range(Last).High});
  Atoms[Index.top()].Known = {{Last - Index}};
  return Index;
}

std::optional<Polynomial> PolynomialEncoder::specialRegister(StringRef Name) {
  auto [Register, Suffix] = Name.split('.');
  if (Name == "warpsize")
    return 32;
  if (Name == "dynamic_smem_size")
    return launchInput(InputKind::DynamicShared, 0);
  if (Suffix != "x" && Suffix != "y" && Suffix != "z")
    return std::nullopt;
  // Under __block_size__, a launch's numbers are not the kernel's geometry.
  if (Kernel.Clean.hasFnAttribute("nvvm.blocksareclusters"))
    return std::nullopt;
  unsigned Axis = Suffix[0] - 'x';
  if (Register == "ntid")
    return launchInput(InputKind::BlockDim, Axis);
  if (Register == "nctaid")
    return launchInput(InputKind::GridDim, Axis);
  if (Register == "tid")
    return threadInput(InputKind::ThreadIdx, InputKind::BlockDim, Axis);
  if (Register == "ctaid")
    return threadInput(InputKind::BlockIdx, InputKind::GridDim, Axis);
  return std::nullopt;
}

ObligationId PolynomialEncoder::require(const Polynomial &Slack,
                                        ProgramPoint Where, bool IsGuess) {
  auto [It, IsNew] = KnownNeeds.try_emplace(
      {Slack, Where.Block, Where.Next, IsGuess}, Needs.size());
  if (IsNew)
    Needs.push_back({Slack, Where, {}, {}, IsGuess});
  return It->second;
}

void PolynomialEncoder::rely(Term &T, const Polynomial &Slack,
                             ProgramPoint Where, Value *About,
                             Assumption Kind) {
  if (Atoms.isNeverNegative(Slack))
    return;
  ObligationId Id = require(Slack, Where);
  if (About)
    Needs[Id].RaisedBy.emplace(About, Kind);
  T.Needs.insert(Id);
}

Term PolynomialEncoder::settle(Term T, ProgramPoint Where) {
  for (const auto &[Result, Bits] : std::exchange(T.Signed, {})) {
    Interval Fits = rangeOfType(Bits, true);
    rely(T, Result - *Fits.Low, Where, nullptr, {});
    rely(T, *Fits.High - Result, Where, nullptr, {});
  }
  return T;
}

Term PolynomialEncoder::settled(Value *V, ProgramPoint Where) {
  return settle(term(V), Where);
}

Polynomial PolynomialEncoder::wrap(const Polynomial &P, unsigned Bits,
                                   bool IsSigned) {
  Wide Low = *rangeOfType(Bits, IsSigned).Low;
  return Atoms.modulo(P - Low, pow2(Bits)) + Low;
}

Term PolynomialEncoder::read(Value *V, bool IsSigned, ProgramPoint Where) {
  Term T = settled(V, Where);
  unsigned Bits = bitsOf(V);
  Assumption Fits =
      IsSigned ? Assumption::FitsSigned : Assumption::FitsUnsigned;
  if (T.Value.asConstant() || GivenUp.count({V, Fits})) {
    T.Value = wrap(T.Value, Bits, IsSigned);
    return T;
  }
  Interval Range = rangeOfType(Bits, IsSigned);
  rely(T, T.Value - *Range.Low, Where, V, Fits);
  rely(T, *Range.High - T.Value, Where, V, Fits);
  return T;
}

Term PolynomialEncoder::offsetIn(unsigned Object, Value *Pointer,
                                 ProgramPoint Where) {
  Term Address = settled(Pointer, Where);
  Address.Value = Address.Value - term(Kernel.Pointers.rootOf(Object)).Value;
  return Address;
}

/// How the users of \p V read it. Either answer is sound.
static bool looksSigned(const Value *V) {
  bool Unsigned = V->getType()->isPointerTy() || V->getType()->isIntegerTy(1);
  for (const User *U : V->users()) {
    const auto *I = dyn_cast<Instruction>(U);
    const auto *Compare = dyn_cast<ICmpInst>(U);
    if (!I)
      continue;
    if (isa<SExtInst>(I) || isSignedOperation(*I) ||
        (Compare && Compare->isSigned()))
      return true;
    Unsigned |= (Compare && Compare->isUnsigned()) ||
                is_contained<unsigned>({Instruction::ZExt, Instruction::UDiv,
                                        Instruction::URem, Instruction::LShr},
                                       I->getOpcode());
  }
  return !Unsigned;
}

Term PolynomialEncoder::unknown(Value *V, std::optional<Interval> Range) {
  if (!Range)
    Range = isa<AllocaInst, GlobalVariable>(V)
                ? Interval{0, LargestAddress}
                : rangeOfType(bitsOf(V), looksSigned(V));
  return {Polynomial::of(Atoms.unknown(levelAt(V), *Range))};
}

Term PolynomialEncoder::term(Value *V) {
  if (auto It = Terms.find(V); It != Terms.end())
    return It->second;
  constexpr unsigned DeepestNesting = 200, MostSignedSteps = 16,
                     MostNeeds = 512;
  ++Nesting;
  Term T = Nesting > DeepestNesting ? Term() : encode(V);
  // A value too deep to follow may hide an overflow, so nothing rests on it.
  // A chain that is met a little at a time shows its depth in its needs.
  if (Nesting > DeepestNesting || T.Needs.size() > MostNeeds) {
    T = unknown(V);
    T.Needs.insert(require(-1, blockOf(V)));
  }
  if (T.Signed.size() > MostSignedSteps || T.Value.isTooLarge())
    T = settle(T, blockOf(V));
  if (T.Value.isTooLarge())
    T.Value = unknown(V).Value;
  T = Terms.try_emplace(V, T).first->second;
  if (Nesting == 1)
    finishLoops();
  --Nesting;
  return T;
}

Term PolynomialEncoder::encode(Value *V) {
  if (auto *Constant = dyn_cast<ConstantInt>(V))
    return {bitsOf(V) == 1 ? Wide(Constant->isOne())
                           : Wide(Constant->getSExtValue())};
  if (isa<ConstantPointerNull>(V))
    return {};
  if (std::optional<unsigned> Index = Kernel.Params.fieldOf(V))
    return {launchInput(InputKind::Field, *Index)};
  if (auto *GEP = dyn_cast<GEPOperator>(V))
    return encodeIndexing(*GEP);
  // Generic and specific addresses differ, but not in how they move.
  if (auto *Cast = dyn_cast<AddrSpaceCastOperator>(V))
    return term(Cast->getPointerOperand());
  auto *I = dyn_cast<Instruction>(V);
  return I ? encodeInstruction(*I) : unknown(V);
}

Term PolynomialEncoder::encodeIndexing(GEPOperator &GEP) {
  const DataLayout &DL = Kernel.Clean.getDataLayout();
  Term Address = term(GEP.getPointerOperand());
  for (auto It = gep_type_begin(GEP); It != gep_type_end(GEP); ++It) {
    Value *Index = It.getOperand();
    if (StructType *Struct = It.getStructTypeOrNull()) {
      Address.Value =
          Address.Value + Wide(DL.getStructLayout(Struct)->getElementOffset(
                              cast<ConstantInt>(Index)->getZExtValue()));
      continue;
    }
    if (bitsOf(Index) > 64)
      return unknown(&GEP);
    Term Step =
        bitsOf(Index) < 64 ? read(Index, true, blockOf(&GEP)) : term(Index);
    Wide Stride = It.getSequentialElementStride(DL).getFixedValue();
    Address = derived(Address.Value + Step.Value * Stride, Address, Step);
  }
  return Address;
}

Term PolynomialEncoder::encodeInstruction(Instruction &I) {
  auto IsModelled = [&](Value *V) {
    return V->getType()->isIntOrPtrTy() && bitsOf(V) <= 64;
  };
  if (!all_of(I.operand_values(), IsModelled))
    return unknown(&I);
  if (auto *Binary = dyn_cast<BinaryOperator>(&I))
    return encodeArithmetic(*Binary);
  if (auto *Intrinsic = dyn_cast<IntrinsicInst>(&I))
    return encodeIntrinsic(*Intrinsic);
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return isMerge(*Phi) ? encodeMerge(*Phi) : encodeCarried(*Phi);
  if (isa<SelectInst>(I))
    return encodeSelect(I, I.getOperand(0), term(I.getOperand(1)),
                        term(I.getOperand(2)));
  if (isa<ICmpInst>(I))
    return encodeSelect(I, &I, {1}, {0});
  if (!isa<CastInst>(I))
    return unknown(&I);

  Value *From = I.getOperand(0);
  if (bitsOf(&I) > bitsOf(From))
    return read(From, isa<SExtInst>(I), I.getParent());
  // The integer is the address in one space, which the terms do not tell apart.
  if (isa<PtrToIntInst>(I) && From->getType()->getPointerAddressSpace() != 0)
    return unknown(&I);
  Term T = term(From);
  // SROA packs neighbouring fields into one integer.
  std::optional<unsigned> Index = Kernel.Params.fieldOf(From);
  if (bitsOf(&I) == 1 ||
      (isa<TruncInst>(I) && Index && !Kernel.Params.isDeclaredInteger(*Index)))
    T.Value = wrap(T.Value, bitsOf(&I), bitsOf(&I) > 1);
  return T;
}

Term PolynomialEncoder::encodeArithmetic(BinaryOperator &I) {
  Value *Left = I.getOperand(0), *Right = I.getOperand(1);
  if (I.isIntDivRem())
    return encodeDivision(I);
  if (I.isBitwiseLogicOp())
    return encodeBitwise(I);

  Term A = I.isShift() && I.getOpcode() != Instruction::Shl
               ? read(Left, I.getOpcode() == Instruction::AShr, I.getParent())
               : term(Left);
  Term B = I.isShift() ? read(Right, false, I.getParent()) : term(Right);
  if (I.isShift()) {
    // Shifting by the width or more is undefined.
    rely(B, Wide(bitsOf(&I)) - 1 - B.Value, I.getParent(), nullptr, {});
    B.Value = Atoms.powerOfTwo(B.Value);
  }
  // Overflow is judged on the operands as signed numbers.
  if (isSignedOperation(I))
    for (auto [Operand, T] : {std::pair(Left, &A), std::pair(Right, &B)}) {
      auto *Earlier = dyn_cast<Instruction>(Operand);
      if ((Earlier && isSignedOperation(*Earlier)) || (I.isShift() && T == &B))
        continue;
      *T = read(Operand, true, I.getParent());
    }

  Polynomial Result;
  if (I.getOpcode() == Instruction::Add)
    Result = A.Value + B.Value;
  else if (I.getOpcode() == Instruction::Sub)
    Result = A.Value - B.Value;
  else if (I.getOpcode() == Instruction::Mul ||
           I.getOpcode() == Instruction::Shl)
    Result = A.Value * B.Value;
  else
    Result = Atoms.divide(A.Value, B.Value);
  Term T = derived(Result, A, B);
  if (isSignedOperation(I))
    T.Signed.emplace_back(Result, bitsOf(&I));
  return T;
}

Term PolynomialEncoder::encodeDivision(BinaryOperator &I) {
  unsigned Opcode = I.getOpcode();
  bool IsSigned = Opcode == Instruction::SDiv || Opcode == Instruction::SRem;
  bool IsRemainder = Opcode == Instruction::SRem || Opcode == Instruction::URem;
  Value *Left = I.getOperand(0), *Right = I.getOperand(1);
  Term A = read(Left, IsSigned, I.getParent());
  Term B = read(Right, IsSigned, I.getParent());
  if (GivenUp.count({Right, Assumption::NotNegative}))
    return derived(unknown(&I).Value, A, B);
  rely(B, B.Value - 1, I.getParent(), Right, Assumption::NotNegative);
  auto Floor = [&](const Polynomial &Dividend) {
    return IsRemainder ? Atoms.modulo(Dividend, B.Value)
                       : Atoms.divide(Dividend, B.Value);
  };
  if (IsSigned && GivenUp.count({Left, Assumption::NotNegative}))
    return derived(Atoms.select(A.Value, Floor(A.Value), -Floor(-A.Value)), A,
                   B);
  if (IsSigned)
    rely(A, A.Value, I.getParent(), Left, Assumption::NotNegative);
  return derived(Floor(A.Value), A, B);
}

Term PolynomialEncoder::encodeBitwise(BinaryOperator &I) {
  Value *Left = I.getOperand(0), *Right = I.getOperand(1);
  if (isa<ConstantInt>(Left))
    std::swap(Left, Right);
  unsigned Opcode = I.getOpcode();
  auto *Mask = dyn_cast<ConstantInt>(Right);
  if (!Mask) {
    Term A = read(Left, false, I.getParent());
    Term B = read(Right, false, I.getParent());
    Polynomial Both = Atoms.bitAnd(A.Value, B.Value);
    return derived(Opcode == Instruction::And
                       ? Both
                       : A.Value + B.Value -
                             Both * (Opcode == Instruction::Or ? 1 : 2),
                   A, B);
  }

  // The low bits of a congruent polynomial are right as they stand.
  Term A = term(Left);
  const APInt &Bits = Mask->getValue();
  Wide Unit = Bits.isZero() ? 1 : pow2(Bits.countr_zero());
  Wide Span = pow2(Bits.getActiveBits());
  if (Opcode == Instruction::Xor && Bits.isAllOnes())
    return derived(-A.Value - 1, A);
  if (Opcode == Instruction::And && Bits.isNegatedPowerOf2())
    return derived(Atoms.divide(A.Value, Unit) * Unit, A);
  if (Opcode == Instruction::And && Bits.isShiftedMask())
    return derived(Atoms.divide(Atoms.modulo(A.Value, Span), Unit) * Unit, A);
  if (Opcode == Instruction::And)
    return derived(Atoms.bitAnd(A.Value, Wide(Bits.getZExtValue())), A);
  if (A.Value.isUniform() || A.Value.content() % Span == 0) {
    Wide Value = Bits.getZExtValue();
    Polynomial Both =
        A.Value.content() % Span == 0 ? 0 : Atoms.bitAnd(A.Value, Value);
    return derived(A.Value + Value - Both * (Opcode == Instruction::Or ? 1 : 2),
                   A);
  }
  // Only the bits below Span can change.
  Wide Least = Opcode == Instruction::Or ? Bits.getZExtValue() : 0;
  return derived(Atoms.divide(A.Value, Span) * Span +
                     unknown(&I, Interval{Least, Span - 1}).Value,
                 A);
}

Term PolynomialEncoder::encodeIntrinsic(IntrinsicInst &I) {
  StringRef Name = I.getCalledFunction()->getName();
  if (Name.consume_front("llvm.nvvm.read.ptx.sreg.")) {
    if (std::optional<Polynomial> Known = specialRegister(Name))
      return {*Known};
    return Name == "laneid" ? unknown(&I, Interval{0, 31}) : unknown(&I);
  }
  if (auto *Extreme = dyn_cast<MinMaxIntrinsic>(&I)) {
    Term A = read(Extreme->getLHS(), Extreme->isSigned(), I.getParent());
    Term B = read(Extreme->getRHS(), Extreme->isSigned(), I.getParent());
    return derived(Extreme->isMin() ? Atoms.min(A.Value, B.Value)
                                    : Atoms.max(A.Value, B.Value),
                   A, B);
  }
  switch (I.getIntrinsicID()) {
  case Intrinsic::expect:
    return term(I.getArgOperand(0));
  case Intrinsic::abs: {
    Term A = read(I.getArgOperand(0), true, I.getParent());
    A.Value = Atoms.max(Atoms.max(A.Value, -A.Value), 0);
    A.Signed.emplace_back(A.Value, bitsOf(&I));
    return A;
  }
  case Intrinsic::ctpop:
  case Intrinsic::ctlz:
  case Intrinsic::cttz:
    return unknown(&I, Interval{0, bitsOf(&I)});
  default:
    return unknown(&I);
  }
}

} // namespace gpubounds
