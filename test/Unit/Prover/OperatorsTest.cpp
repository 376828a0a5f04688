#include "Prover/Operators.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/Module.h"
#include "llvm/IR/NoFolder.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;
using namespace llvm;

namespace {

/// Plain numbers. Bits come as any number that is congruent to them.
struct Numbers : Operators<Numbers, Wide> {
  std::mt19937_64 Random{1};
  DenseMap<Value *, APInt> Variables;
  bool IsDefined = true;

  APInt valueOf(Value *V) const {
    return isa<ConstantInt>(V) ? cast<ConstantInt>(V)->getValue()
                               : Variables.at(V);
  }
  static Wide constant(Wide Number) { return Number; }
  static Wide input(Input) { return 0; }
  static Wide make(Op How, Wide A, Wide B = 0, Wide C = 0) {
    return gpubounds::apply(How, A, B, C).value();
  }
  Wide read(Value *V, bool IsSigned) const {
    return IsSigned ? Wide(valueOf(V).getSExtValue())
                    : Wide(valueOf(V).getZExtValue());
  }
  Wide bits(Value *V) {
    return read(V, true) +
           (Wide(Random() % 5) - 2) * pow2(valueOf(V).getBitWidth());
  }
  Wide index(Value *V) const { return read(V, true); }
  Wide signedOperand(Value *V) const { return read(V, true); }
  static Wide mustFit(Wide X) { return X; }
  Wide definedIf(Wide X, Wide Slack) {
    IsDefined &= Slack >= 0;
    return X;
  }
  Wide dividedBy(Value *, Wide B, function_ref<Wide()> Make) {
    return definedIf(Make(), B - 1);
  }
  static bool isNotNegative(Value *, Wide) { return false; }
  static Wide unknown(Wide Low, Wide) { return Low; }
};

class Lowering : public testing::Test {
protected:
  APInt pick(unsigned Bits) {
    unsigned Bit = N.Random() % Bits;
    APInt Any(Bits, N.Random(), false, true),
        Choices[] = {Any,
                     Any.lshr(Bit),
                     APInt::getOneBitSet(Bits, Bit),
                     APInt::getBitsSetFrom(Bits, Bit),
                     APInt::getBitsSet(Bits, N.Random() % (Bit + 1), Bit),
                     APInt(Bits, Bit, false, true)};
    return Choices[N.Random() % std::size(Choices)];
  }
  /// The rules for a constant differ from those for a variable.
  Value *operand(const APInt &Number) {
    if (N.Random() % 2)
      return B.getInt(Number);
    Value *Variable = B.CreateFreeze(B.getInt(Number));
    N.Variables[Variable] = Number;
    return Variable;
  }
  /// False if the lowering claims nothing.
  bool agrees(Value *Made, std::optional<APInt> Expected = {}) {
    auto &I = *cast<Instruction>(Made);
    SmallVector<Constant *> Operands;
    for (Value *V : I.operand_values())
      Operands.push_back(isa<Constant>(V) ? cast<Constant>(V)
                                          : B.getInt(N.valueOf(V)));
    N.IsDefined = true;
    Wide Lowered = N.lower(I).value();
    if (!N.IsDefined)
      return false;
    if (!Expected)
      Expected = cast<ConstantInt>(
                     ConstantFoldInstOperands(&I, Operands, M.getDataLayout()))
                     ->getValue();
    EXPECT_EQ(APInt(Expected->getBitWidth(), Lowered, false, true), *Expected)
        << I.getOpcodeName();
    return true;
  }

  LLVMContext Context;
  Module M{"test", Context};
  IRBuilder<NoFolder> B{BasicBlock::Create(
      Context, "",
      Function::Create(FunctionType::get(Type::getVoidTy(Context), false),
                       Function::ExternalLinkage, "f", M))};
  Numbers N;
};

TEST_F(Lowering, BinaryOperatorsAreAsLlvmFoldsThem) {
  using I = Instruction;
  for (auto Opcode :
       {I::Add, I::Sub, I::Mul, I::SDiv, I::UDiv, I::SRem, I::URem, I::Shl,
        I::LShr, I::AShr, I::And, I::Or, I::Xor}) {
    unsigned NumDefined = 0;
    for (unsigned Round = 0; Round < 600; ++Round) {
      // The product of two numbers of 64 bits would not fit.
      unsigned Widths[] = {1, 8, 32,
                           Opcode == I::Mul || Opcode == I::Shl ? 48u : 64u},
               Bits = Widths[Round % 4];
      Value *Left = operand(pick(Bits));
      NumDefined += agrees(B.CreateBinOp(Opcode, Left, operand(pick(Bits))));
    }
    EXPECT_GT(NumDefined, 150u) << I::getOpcodeName(Opcode);
  }
}

TEST_F(Lowering, SoAreCastsAndIntrinsics) {
  for (unsigned Round = 0; Round < 200; ++Round) {
    APInt Left = pick(32), Right = pick(32);
    Value *X = operand(Left), *Y = operand(Right);
    for (Value *Made :
         {B.CreateSExt(X, B.getInt64Ty()), B.CreateZExt(X, B.getInt64Ty()),
          B.CreateTrunc(X, B.getInt8Ty()),
          B.CreateBinaryIntrinsic(Intrinsic::abs, X, B.getFalse())})
      EXPECT_TRUE(agrees(Made));
    for (Intrinsic::ID Id :
         {Intrinsic::smin, Intrinsic::smax, Intrinsic::umin, Intrinsic::umax})
      EXPECT_TRUE(agrees(B.CreateBinaryIntrinsic(Id, X, Y)));
    EXPECT_TRUE(agrees(B.CreateIntrinsic(Intrinsic::nvvm_mulhi_i, {X, Y}),
                       APIntOps::mulhs(Left, Right)));
    EXPECT_TRUE(agrees(B.CreateIntrinsic(Intrinsic::nvvm_mulhi_ui, {X, Y}),
                       APIntOps::mulhu(Left, Right)));
  }
}

} // namespace
