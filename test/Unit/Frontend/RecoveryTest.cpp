// Recovery must keep every value, also of code that only looks like a pattern.
#include "Frontend/Ptx/Recovery/Recovery.h"

#include "llvm/Analysis/ConstantFolding.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicInst.h"
#include "llvm/IR/IntrinsicsNVPTX.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/DivisionByConstantInfo.h"

#include <gtest/gtest.h>
#include <random>

using namespace gpubounds;
using namespace llvm;

namespace {

class Recovery : public testing::TestWithParam<unsigned> {
protected:
  using Body = function_ref<Value *(Value *)>;

  APInt number(int64_t Low) const {
    return APInt(64, Low, /*isSigned=*/true).trunc(Bits);
  }
  /// Of any magnitude, and either sign.
  APInt anyNumber() { return number(int64_t(Random())).ashr(Random() % Bits); }
  APInt anyDivisor() {
    return APIntOps::umax(anyNumber().abs().lshr(1), number(2));
  }
  /// Now and then, by one.
  APInt spoil(const APInt &Right) {
    bool Spoils = Random() % 4 == 0;
    IsSpoilt |= Spoils;
    return Right + number(Spoils ? (Random() % 2 ? 1 : -1) : 0);
  }
  Value *shiftBy(unsigned Right) {
    return B.getInt(spoil(number(Right)) & number(Bits - 1));
  }

  Value *highPart(Value *X, const APInt &Factor, bool IsSigned) {
    if (Bits == 64)
      return B.CreateIntrinsic(IsSigned ? Intrinsic::nvvm_mulhi_ll
                                        : Intrinsic::nvvm_mulhi_ull,
                               {X, B.getInt(Factor)});
    Type *Wide = B.getIntNTy(2 * Bits);
    Value *Left = B.CreateIntCast(X, Wide, IsSigned);
    Value *Product =
        B.CreateMul(Left, B.CreateIntCast(B.getInt(Factor), Wide, IsSigned));
    return B.CreateTrunc(B.CreateLShr(Product, Bits), X->getType());
  }

  APInt evaluate(Function &F, const APInt &X) {
    DenseMap<Value *, Constant *> Values{{F.getArg(0), B.getInt(X)}};
    for (Instruction &I : F.front()) {
      SmallVector<Constant *> In;
      for (Value *Operand : I.operand_values())
        In.push_back(Values.lookup_or(Operand, dyn_cast<Constant>(Operand)));
      const APInt &First = In[0]->getUniqueInteger();
      if (isa<ReturnInst>(I))
        return First;
      auto *Call = dyn_cast<IntrinsicInst>(&I);
      Values[&I] =
          !Call ? ConstantFoldInstOperands(&I, In, M.getDataLayout())
          : Call->getIntrinsicID() == Intrinsic::nvvm_mulhi_ll
              ? B.getInt(APIntOps::mulhs(First, In[1]->getUniqueInteger()))
              : B.getInt(APIntOps::mulhu(First, In[1]->getUniqueInteger()));
    }
    llvm_unreachable("it returns");
  }

  /// Compares results before and after, and gives the last operation. A wrong
  /// factor shows first beside the largest multiples of \p Divisor.
  unsigned recover(const APInt &Divisor, Body Build) {
    IsSpoilt = false;
    Type *Int = B.getIntNTy(Bits);
    Function *F = Function::Create(FunctionType::get(Int, Int, false),
                                   Function::ExternalLinkage, "f", M);
    B.SetInsertPoint(BasicBlock::Create(Context, "", F));
    ReturnInst *Return = B.CreateRet(Build(F->getArg(0)));
    APInt Top = APInt::getAllOnes(Bits), Half = APInt::getSignMask(Bits);
    std::vector<std::pair<APInt, APInt>> Before;
    for (const APInt &Near :
         {number(0), Divisor, -Divisor, Half, Top - Top.urem(Divisor),
          Half - Half.urem(Divisor), Half + Half.urem(Divisor), anyNumber(),
          anyNumber()})
      for (int Step : {-1, 0, 1})
        Before.emplace_back(Near + number(Step),
                            evaluate(*F, Near + number(Step)));
    ptx::recoverTopHalves(*F);
    ptx::restoreTopBits(*F);
    ptx::recoverDivisions(*F, ptx::recoverSums(*F));
    if (!all_of(Before, [&](const auto &Pair) {
          return evaluate(*F, Pair.first) == Pair.second;
        })) {
      std::string Text;
      raw_string_ostream(Text) << *F;
      ADD_FAILURE() << "a value has changed in\n" << Text;
    }
    auto *Last = dyn_cast<Instruction>(Return->getReturnValue());
    return Last ? Last->getOpcode() : 0;
  }

  static constexpr unsigned Rounds = 400;
  const unsigned Bits = GetParam();
  std::mt19937_64 Random{Bits};
  LLVMContext Context;
  Module M{"", Context};
  IRBuilder<> B{Context};
  bool IsSpoilt = false;
};

TEST_P(Recovery, SumsInTheTopHalf) {
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    bool IsSigned = Round % 2;
    unsigned Last = recover(number(2), [&](Value *X) {
      Value *First = B.CreateShl(X, shiftBy(Bits / 2));
      Value *Second = B.CreateShl(B.CreateMul(X, X), shiftBy(Bits / 2 + 2));
      Value *Sum = B.CreateAdd(B.CreateSub(First, Second),
                               B.getInt(spoil(anyNumber().shl(Bits / 2))));
      Value *By = shiftBy(Bits / 2);
      return IsSigned ? B.CreateAShr(Sum, By) : B.CreateLShr(Sum, By);
    });
    if (Bits == 64 && !IsSpoilt)
      EXPECT_EQ(Last, IsSigned ? Instruction::SExt : Instruction::ZExt);
  }
}

TEST_P(Recovery, FindsSignedDivisions) {
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    APInt D = anyDivisor();
    auto Info = SignedDivisionByConstantInfo::get(D);
    unsigned Last = recover(D, [&](Value *X) {
      Value *Q = highPart(X, spoil(Info.Magic), /*IsSigned=*/true);
      if (Info.Magic.isNegative())
        Q = B.CreateAdd(Q, X);
      Value *Sign = B.CreateLShr(Q, shiftBy(Bits - 1));
      Q = B.CreateAdd(B.CreateAShr(Q, shiftBy(Info.ShiftAmount)), Sign);
      return B.CreateSub(X, B.CreateMul(Q, B.getInt(spoil(D))));
    });
    EXPECT_TRUE(IsSpoilt || Last == Instruction::SRem) << D.getZExtValue();
  }
}

TEST_P(Recovery, FindsUnsignedDivisions) {
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    APInt D = anyDivisor() | 1;
    auto Info = UnsignedDivisionByConstantInfo::get(D);
    unsigned Last = recover(D, [&](Value *X) {
      Value *Q = highPart(X, spoil(Info.Magic), /*IsSigned=*/false);
      if (Info.IsAdd) {
        Value *Rest = B.CreateSub(X, Q);
        Q = B.CreateAdd(B.CreateLShr(Rest, shiftBy(1)), Q);
      }
      return B.CreateLShr(Q, shiftBy(Info.PostShift));
    });
    EXPECT_TRUE(IsSpoilt || Last == Instruction::UDiv) << D.getZExtValue();
  }
}

TEST_P(Recovery, FindsDivisionsByPowersOfTwo) {
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    unsigned By = 1 + Random() % (Bits - 2);
    unsigned Last = recover(APInt::getOneBitSet(Bits, By), [&](Value *X) {
      Value *Spread = B.CreateAShr(X, shiftBy(Round % 2 ? By - 1 : Bits - 1));
      Value *Sum = B.CreateAdd(X, B.CreateLShr(Spread, shiftBy(Bits - By)));
      return B.CreateAShr(Sum, shiftBy(By));
    });
    EXPECT_TRUE(IsSpoilt || Last == Instruction::SDiv) << By;
  }
}

TEST_P(Recovery, FindsDivisionsWhoseTopBitsAreUnused) {
  unsigned Missed = 0;
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    APInt D = anyDivisor();
    auto Info = SignedDivisionByConstantInfo::get(D);
    unsigned By = 1 + Random() % (Bits - 3);
    Instruction *Shifted = nullptr;
    recover(D, [&](Value *X) {
      Value *Used;
      if (Round % 2) {
        Value *Q = highPart(X, Info.Magic, /*IsSigned=*/true);
        Q = Info.Magic.isNegative() ? B.CreateAdd(Q, X) : Q;
        Value *Sign = B.CreateLShr(Q, Bits - 1);
        By = Info.ShiftAmount;
        Q = B.CreateAdd(B.CreateLShr(Q, By), Sign);
        Used = B.CreateSub(X, B.CreateMul(Q, B.getInt(D)));
      } else {
        Value *Spread = B.CreateAShr(X, Bits - 1);
        Value *Sum = B.CreateAdd(X, B.CreateLShr(Spread, Bits - 2));
        Used = B.CreateSub(
            X, B.CreateAnd(Sum, APInt::getBitsSet(Bits, 2, Bits - By)));
      }
      return Shifted = B.Insert(BinaryOperator::CreateShl(Used, shiftBy(By)));
    });
    auto *Left = dyn_cast<Instruction>(Shifted->getOperand(0));
    Missed += !IsSpoilt && By && Left->getOpcode() != Instruction::SRem;
  }
  // The test that a signed factor is exact refuses a rare one that is.
  EXPECT_LE(Missed, Rounds / 100);
}

TEST_P(Recovery, FindsTheSignInOneTermOfASum) {
  for (unsigned Round = 0; Round < Rounds; ++Round) {
    unsigned By = 1 + Random() % (Bits - 3), Low = 1 + Random() % (Bits - 2);
    unsigned Last =
        recover(APInt::getOneBitSet(Bits, Bits - 1 - Low), [&](Value *X) {
          Value *High = B.CreateShl(X, Low);
          Value *Whole =
              B.CreateAdd(High, B.CreateLShr(X, shiftBy(Bits - Low)));
          Value *Spread =
              B.CreateAShr(B.CreateShl(X, shiftBy(Low)), shiftBy(Bits - 1));
          return B.CreateAShr(
              B.CreateAdd(Whole, B.CreateLShr(Spread, Bits - By)), By);
        });
    EXPECT_TRUE(IsSpoilt || Last == Instruction::SDiv) << By << " " << Low;
  }
}

TEST_P(Recovery, KeepsTheValuesOfMasksAndSums) {
  using I = Instruction;
  constexpr I::BinaryOps Operations[] = {I::And, I::And,  I::Or,   I::Or,
                                         I::Xor, I::Shl,  I::Shl,  I::Add,
                                         I::Sub, I::LShr, I::AShr, I::Mul};
  unsigned Sums = 0;
  for (unsigned Round = 0; Round < Rounds; ++Round)
    Sums += I::Add == recover(anyDivisor(), [&](Value *X) {
              SmallVector<Value *> Made{X, B.CreateNot(X)};
              auto Any = [&] { return Made[Random() % Made.size()]; };
              while (Made.size() < 10) {
                I::BinaryOps How = Operations[Random() % std::size(Operations)];
                Value *Right = I::isShift(How) ? shiftBy(Random() % Bits)
                               : Random() % 2  ? B.getInt(anyNumber())
                                               : Any();
                Made.push_back(B.CreateBinOp(How, Any(), Right));
              }
              return B.CreateOr(Made[8], Made[9]);
            });
  EXPECT_GT(Sums, 0U);
}

INSTANTIATE_TEST_SUITE_P(Widths, Recovery, testing::Values(16, 32, 64));

} // namespace
