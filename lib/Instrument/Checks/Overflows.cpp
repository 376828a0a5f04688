#include "Instrument/Checks/Overflows.h"
#include "DeviceLib/InspectionFormat.h"
#include "Normalize/Marks.h"

using namespace llvm;

namespace gpubounds {

constexpr unsigned DeepestOperand = 10, MostSteps = 8, DeepestPhi = 2;
constexpr std::array Parts = {&Overflow::Operation, &Overflow::Left,
                              &Overflow::Right};

RiskyOperation describeOperation(const Instruction &I, Location Where) {
  char Symbol = I.getOpcode() == Instruction::Add   ? '+'
                : I.getOpcode() == Instruction::Sub ? '-'
                : isa<TruncInst>(I)                 ? 0
                                                    : '*';
  return {std::move(Where), Symbol, I.getType()->getIntegerBitWidth()};
}

/// Lists operands before their users. It stops at masks and divisions, after
/// which a wrap may well be meant.
void OverflowTracer::collect(Value *V, bool IsReadSigned, unsigned Depth,
                             SmallVectorImpl<Step> &Steps) {
  auto *I = dyn_cast<Instruction>(V);
  if (!I || !Depth-- || Steps.size() >= MostSteps ||
      !I->getType()->isIntOrPtrTy() ||
      I->getType()->getScalarSizeInBits() > 64 ||
      any_of(Steps, [&](Step S) { return S.Operation == I; }))
    return;
  bool IsRisky = false;
  switch (I->getOpcode()) {
  case Instruction::GetElementPtr:
  case Instruction::AddrSpaceCast:
    for (Value *Operand : I->operands())
      collect(Operand, Operand->getType()->getScalarSizeInBits() < 64, Depth,
              Steps);
    return;
  case Instruction::SExt:
  case Instruction::ZExt:
    return collect(I->getOperand(0), isa<SExtInst>(I), Depth, Steps);
  case Instruction::PHI:
    IsRisky = FollowsPhis &&
              (PhiDepth < DeepestPhi || Carried.count(cast<PHINode>(I)));
    break;
  case Instruction::Trunc:
    IsRisky = I->getOperand(0)->getType()->getIntegerBitWidth() <= 64;
    collect(I->getOperand(0), false, Depth, Steps);
    break;
  case Instruction::Shl:
    if (!isa<ConstantInt>(I->getOperand(1)))
      return;
    [[fallthrough]];
  case Instruction::Add:
  case Instruction::Sub:
  case Instruction::Mul:
    // Unsigned arithmetic that ends up in an int must fit that too.
    IsReadSigned |= isSignedOperation(*I);
    IsRisky = IsReadSigned && !CannotOverflow(*I);
    for (Value *Operand : I->operands())
      collect(Operand, IsReadSigned, Depth, Steps);
    break;
  default:
    return;
  }
  if (IsRisky)
    Steps.push_back({I, IsReadSigned});
}

Overflow OverflowTracer::carry(PHINode &Phi, bool IsReadSigned) {
  if (auto It = Carried.find(&Phi); It != Carried.end())
    return It->second;
  auto *Own = cast<PHINode>(Variant(&Phi));
  IRBuilder<> B(Own);
  Overflow Merged{B.CreatePHI(B.getInt32Ty(), 2),
                  B.CreatePHI(B.getInt64Ty(), 2),
                  B.CreatePHI(B.getInt64Ty(), 2)};
  Carried.try_emplace(&Phi, Merged);
  ++PhiDepth;
  // A switch may come in twice from one block, which must bring one value.
  SmallDenseMap<BasicBlock *, Overflow> From;
  for (auto [Incoming, Block] : zip(Phi.incoming_values(), Own->blocks())) {
    if (!From.count(Block)) {
      IRBuilder<> AtEnd(Block->getTerminator());
      From.try_emplace(Block, trace(Incoming, IsReadSigned, AtEnd));
    }
    for (auto Part : Parts)
      cast<PHINode>(Merged.*Part)->addIncoming(From.at(Block).*Part, Block);
  }
  --PhiDepth;
  return Merged;
}

unsigned OverflowTracer::numberOf(Instruction &I) {
  Numbered.insert(&I);
  return find(Numbered, &I) - Numbered.begin() + 1;
}

/// A shift counts as a product.
Value *OverflowTracer::rightOf(Instruction &I) {
  IRBuilder<> B(I.getContext());
  return isa<TruncInst>(I) ? B.getInt64(0)
         : I.isShift()
             ? B.CreateShl(ConstantInt::get(I.getType(), 1), I.getOperand(1))
             : Variant(I.getOperand(1));
}

Overflow OverflowTracer::test(Step S, IRBuilder<> &B) {
  Instruction &I = *S.Operation;
  if (auto *Phi = dyn_cast<PHINode>(&I))
    return carry(*Phi, S.IsReadSigned);
  Value *Left = Variant(I.getOperand(0)), *Right = rightOf(I), *Overflowed;
  if (isa<TruncInst>(I)) {
    Overflowed = B.CreateICmpNE(
        B.CreateIntCast(Variant(&I), Left->getType(), S.IsReadSigned), Left);
  } else {
    Intrinsic::ID Exact =
        I.getOpcode() == Instruction::Add   ? Intrinsic::sadd_with_overflow
        : I.getOpcode() == Instruction::Sub ? Intrinsic::ssub_with_overflow
                                            : Intrinsic::smul_with_overflow;
    Overflowed =
        B.CreateExtractValue(B.CreateBinaryIntrinsic(Exact, Left, Right), 1);
  }
  return {B.CreateSelect(Overflowed, B.getInt32(numberOf(I)), B.getInt32(0)),
          B.CreateSExt(Left, B.getInt64Ty()),
          B.CreateSExt(Right, B.getInt64Ty())};
}

Overflow OverflowTracer::trace(Value *V, bool IsReadSigned, IRBuilder<> &B) {
  SmallVector<Step> Steps;
  collect(V, IsReadSigned, DeepestOperand, Steps);
  Overflow Earliest = Overflow::none(B);
  for (Step S : reverse(Steps)) {
    Overflow Here = test(S, B);
    Value *Happened = B.CreateIsNotNull(Here.Operation);
    for (auto Part : Parts)
      Earliest.*Part = B.CreateSelect(Happened, Here.*Part, Earliest.*Part);
  }
  return Earliest;
}

SmallVector<OverflowStep> OverflowTracer::stepsTo(Value *Pointer) {
  using Inspected = inspection::Step;
  SmallVector<Step> Steps;
  collect(Pointer, false, DeepestOperand, Steps);
  SmallVector<OverflowStep> Described;
  for (auto [I, IsReadSigned] : Steps) {
    if (auto *Phi = dyn_cast<PHINode>(I)) {
      Overflow Earlier = carry(*Phi, IsReadSigned);
      Described.push_back({Earlier.Operation, Earlier.Left, Earlier.Right});
      continue;
    }
    Inspected::Kind Kind = I->getOpcode() == Instruction::Add ? Inspected::Add
                           : I->getOpcode() == Instruction::Sub
                               ? Inspected::Subtract
                           : !isa<TruncInst>(I) ? Inspected::Multiply
                           : IsReadSigned       ? Inspected::Narrow
                                                : Inspected::NarrowUnsigned;
    unsigned Bits = I->getType()->getIntegerBitWidth();
    Described.push_back(
        {ConstantInt::get(Type::getInt32Ty(I->getContext()),
                          Kind << Inspected::KindShift |
                              Bits << Inspected::BitsShift | numberOf(*I)),
         Variant(I->getOperand(0)), rightOf(*I)});
  }
  return Described;
}

} // namespace gpubounds
