#include "Prover/Contracts/Polynomial.h"

#include <gtest/gtest.h>
#include <random>

using namespace gpubounds;

namespace {

constexpr AtomId Uniform = 1, AlsoUniform = 2, Varying = AtomId(1) << 32 | 3;

class PolynomialTest : public testing::Test {
protected:
  int between(int Low, int High) {
    return Low + int(Random() % (High - Low + 1));
  }

  Polynomial term() {
    constexpr AtomId Atoms[] = {Uniform, AlsoUniform, Varying};
    Polynomial Product = between(0, 1) ? between(1, 6) : between(-6, -1);
    for (int Left = between(0, 2); Left; --Left)
      Product = Product * Polynomial::of(Atoms[between(0, 2)]);
    return Product;
  }

  Polynomial any() { return term() + term() + term(); }

  static Wide valueOf(const Polynomial &P) {
    Wide Sum = 0;
    for (auto [Factors, Product] : P.terms()) {
      for (AtomId Id : Factors)
        Product *= Id == Uniform ? 101 : Id == AlsoUniform ? -37 : 1009;
      Sum += Product;
    }
    return Sum;
  }

  std::mt19937 Random{1};
};

TEST_F(PolynomialTest, ArithmeticMatchesEvaluation) {
  for (int Round = 0; Round < 2000; ++Round) {
    Polynomial A = any(), B = any();
    ASSERT_EQ(valueOf(A + B), valueOf(A) + valueOf(B)) << Round;
    ASSERT_EQ(valueOf(A - B), valueOf(A) - valueOf(B)) << Round;
    ASSERT_EQ(valueOf(A * B), valueOf(A) * valueOf(B)) << Round;
  }
}

TEST_F(PolynomialTest, FormIsCanonical) {
  for (int Round = 0; Round < 2000; ++Round) {
    Polynomial A = any(), B = any(), C = any();
    ASSERT_TRUE(A * (B + C) == C * A + B * A) << Round;
    ASSERT_EQ((A + B - A - B).asConstant(), 0) << Round;
    ASSERT_FALSE(A + 1 == A) << Round;
  }
}

TEST_F(PolynomialTest, PartsAddUp) {
  for (int Round = 0; Round < 2000; ++Round) {
    Polynomial A = any(), Divisor = term();
    ASSERT_TRUE((A - A.varyingPart()).isUniform()) << Round;
    Polynomial Rest = A - A.coefficientOf(Varying) * Polynomial::of(Varying);
    ASSERT_TRUE(Rest.isUniform()) << Round;
    if (std::optional<Polynomial> Exact = A.exactQuotient(Divisor))
      ASSERT_TRUE(*Exact * Divisor == A) << Round;
  }
}

TEST_F(PolynomialTest, DividesExactlyOrNotAtAll) {
  Polynomial X = Polynomial::of(Uniform), Y = Polynomial::of(Varying);
  EXPECT_TRUE((X * Y * 6 + X * 4).exactQuotient(X * 2) == Y * 3 + 2);
  EXPECT_FALSE((X * Y * 6 + 4).exactQuotient(X * 2));
  EXPECT_EQ((X * Y * 6 + X * 4).content(), 2);
}

TEST_F(PolynomialTest, TooLargeIsForGood) {
  Polynomial Huge = Polynomial(pow2(64)) * pow2(64);
  EXPECT_TRUE(Huge.isTooLarge());
  EXPECT_TRUE((Huge - Huge).isTooLarge());
  EXPECT_FALSE(Huge.asConstant());
}

} // namespace
