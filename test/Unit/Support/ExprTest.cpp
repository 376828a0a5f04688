#include "Support/Logic.h"

#include <gtest/gtest.h>

using namespace gpubounds;

namespace {

constexpr Wide Largest = pow2(126) - 1 + pow2(126), Least = -Largest - 1;

std::optional<Wide> run(const ExprList &Exprs, Wide Argument) {
  std::vector<Wide> Scratch;
  return evaluate(Exprs, [&](Input) { return Argument; }, Scratch);
}

TEST(Expr, DivisionRoundsDown) {
  for (int A = -20; A <= 20; ++A)
    for (int B = 1; B <= 7; ++B) {
      Wide Quotient = *apply(Op::Div, A, B), Rest = *apply(Op::Mod, A, B);
      EXPECT_TRUE(Quotient * B + Rest == A && Rest >= 0 && Rest < B)
          << A << " / " << B;
    }
}

TEST(Expr, DivisionNeverTraps) {
  for (Wide Divisor : {Wide(0), Wide(-1), Least}) {
    EXPECT_EQ(apply(Op::Div, Least, Divisor), 0);
    EXPECT_EQ(apply(Op::Mod, Least, Divisor), Least);
  }
}

TEST(Expr, OverflowGivesNothing) {
  EXPECT_EQ(apply(Op::Add, Largest - 1, 1), Largest);
  EXPECT_FALSE(apply(Op::Add, Largest, 1));
  EXPECT_FALSE(apply(Op::Add, Least, -1));
  EXPECT_EQ(apply(Op::Mul, INT64_MIN, INT64_MIN), pow2(126));
  EXPECT_EQ(apply(Op::Mul, pow2(64), -pow2(63)), Least);
  EXPECT_FALSE(apply(Op::Mul, pow2(64), pow2(63)));
  EXPECT_FALSE(apply(Op::Mul, Least, -1));
}

TEST(Expr, OverflowSpoilsTheWholeContract) {
  ExprBuilder B;
  ExprId X = B.input({});
  ExprList Either =
      B.extract(B.make(Op::Max, B.make(Op::Mul, X, X), B.constant(1)));
  EXPECT_EQ(run(Either, -3), 9);
  EXPECT_FALSE(run(Either, pow2(64)));
}

TEST(Expr, ExponentIsClamped) {
  EXPECT_EQ(apply(Op::Pow2, -5), 1);
  EXPECT_EQ(apply(Op::Pow2, 10), 1024);
  EXPECT_EQ(apply(Op::Pow2, 500), pow2(63));
}

TEST(Expr, WrapsAsTheMachineDoes) {
  for (int Value = -600; Value <= 600; ++Value) {
    EXPECT_EQ(apply(Op::Wrap, Value, -128, 256), int8_t(Value)) << Value;
    EXPECT_EQ(apply(Op::Wrap, Value, 0, 256), uint8_t(Value)) << Value;
  }
  EXPECT_FALSE(apply(Op::Wrap, Largest, -128, 256));
}

TEST(Expr, ZeroIsTrue) {
  EXPECT_EQ(apply(Op::Select, 0, 1, 2), 1);
  EXPECT_EQ(apply(Op::Select, -1, 1, 2), 2);
}

TEST(Expr, PrintsTheExtremes) {
  EXPECT_EQ(toString(0), "0");
  EXPECT_EQ(toString(Least), "-170141183460469231731687303715884105728");
}

TEST(ExprBuilder, FoldingKeepsTheValue) {
  for (Op Operation : {Op::Add, Op::Mul, Op::Div, Op::Mod, Op::Min, Op::Max,
                       Op::BitAnd, Op::Pow2, Op::Select})
    for (Wide X : {-3, 0, 1, 5})
      for (Wide Y : {-2, 0, 1, 5}) {
        ExprBuilder B;
        ExprId Unknown = B.input({}), Right = B.constant(Y);
        for (ExprId Left : {Unknown, B.constant(X)})
          EXPECT_EQ(run(B.extract(B.make(Operation, Left, Right, Unknown)), X),
                    apply(Operation, X, Y, X));
      }
}

TEST(ExprBuilder, DoesNotFoldAnOverflow) {
  ExprBuilder B;
  ExprId Sum = B.make(Op::Add, B.constant(Largest), B.constant(1));
  EXPECT_FALSE(run(B.extract(Sum), 0));
}

TEST(ExprBuilder, SharesAndDropsWhatIsUnused) {
  ExprBuilder B;
  B.constant(99);
  ExprId Square = B.make(Op::Mul, B.input({}), B.input({}));
  EXPECT_EQ(Square, B.make(Op::Mul, B.input({}), B.input({})));
  EXPECT_EQ(B.extract(Square).size(), 2u);
}

TEST(Logic, NegatesALongCondition) {
  constexpr int Links = 200000;
  Logic L;
  ExprId X = L.input({}), IsLarge = X;
  for (int I = 1; I <= Links; ++I)
    IsLarge = L.both(IsLarge, L.plus(X, -I));
  ExprList IsSmall = L.extract(L.negate(IsLarge));
  EXPECT_TRUE(*run(IsSmall, Links - 1) >= 0);
  EXPECT_TRUE(*run(IsSmall, Links) < 0);
}

} // namespace
