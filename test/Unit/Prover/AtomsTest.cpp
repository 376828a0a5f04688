// Builds random expressions twice, as polynomials and as numbers. Whatever the
// table says about the one must be true of the other.
#include "Prover/Contracts/Atoms.h"

#include <gtest/gtest.h>
#include <random>

using namespace gpubounds;

namespace {

class World {
public:
  explicit World(unsigned Seed) : Random(Seed) {
    for (unsigned Level : {0, 0, 1, 2}) {
      Wide Value = between(-12, 12);
      Interval Range{Value - between(0, 6), Value + between(0, 6)};
      if (!between(0, 5))
        Range.Low.reset();
      if (!between(0, 5))
        Range.High.reset();
      AtomId Id = Table.unknown(Level, Range);
      Unknowns[Id] = Value;
      Made.push_back(Polynomial::of(Id));
      Made.emplace_back(between(-4, 8));
    }
  }

  void step() {
    Polynomial A = pick(), B = pick(), C = pick();
    Wide X = valueOf(A), Y = valueOf(B);
    auto Operation = Op(between(int(Op::Add), int(Op::Select)));
    if (((Operation == Op::Div || Operation == Op::Mod) && Y < 1) ||
        (Operation == Op::BitAnd && (X < 0 || Y < 0)))
      return;
    Polynomial Result = build(Operation, A, B, C);
    Wide Value = *apply(Operation, X, Y, valueOf(C));
    if (Result.isTooLarge() || Value > 10000 || Value < -10000)
      return;
    ASSERT_EQ(valueOf(Result), Value) << "operation " << int(Operation);
    Interval Range = Table.range(Result);
    ASSERT_LE(Range.Low.value_or(Value), Value);
    ASSERT_GE(Range.High.value_or(Value), Value);
    if (Result.top())
      checkAtom(Result.top());
    Made.push_back(Result);
  }

private:
  int between(int Low, int High) {
    return Low + int(Random() % (High - Low + 1));
  }
  Polynomial pick() { return Made[Random() % Made.size()]; }

  Polynomial build(Op Operation, const Polynomial &A, const Polynomial &B,
                   const Polynomial &C) {
    switch (Operation) {
    case Op::Add:
      return A + B;
    case Op::Mul:
      return A * B;
    case Op::Div:
      return Table.divide(A, B);
    case Op::Mod:
      return Table.modulo(A, B);
    case Op::Min:
      return Table.min(A, B);
    case Op::Max:
      return Table.max(A, B);
    case Op::BitAnd:
      return Table.bitAnd(A, B);
    case Op::Pow2:
      return Table.make(Op::Pow2, A, 0, 0);
    default:
      return Table.select(A, B, C);
    }
  }

  Wide valueOfAtom(AtomId Id) {
    const Atom &A = Table[Id];
    if (!A.Operation)
      return Unknowns.at(Id);
    Wide Values[3] = {};
    for (size_t I = 0; I < A.Operands.size(); ++I)
      Values[I] = valueOf(A.Operands[I]);
    return *apply(*A.Operation, Values[0], Values[1], Values[2]);
  }

  Wide valueOf(const Polynomial &P) {
    Wide Sum = 0;
    for (auto [Factors, Product] : P.terms()) {
      for (AtomId Id : Factors)
        Product *= valueOfAtom(Id);
      Sum += Product;
    }
    return Sum;
  }

  bool holds(const Facts &All) {
    return std::all_of(All.begin(), All.end(), [&](const Fact &F) {
      return F.Slack.isTooLarge() || valueOf(F.Premise) < 0 ||
             valueOf(F.Slack) >= 0;
    });
  }

  void checkAtom(AtomId Id) {
    const Atom &A = Table[Id];
    ASSERT_TRUE(holds(A.Known));
    ASSERT_TRUE(A.Cases.empty() ||
                std::any_of(A.Cases.begin(), A.Cases.end(), [&](const Case &C) {
                  return holds(C.When) && valueOf(C.Value) == valueOfAtom(Id);
                }));
  }

  std::mt19937 Random;
  AtomTable Table;
  std::map<AtomId, Wide> Unknowns;
  std::vector<Polynomial> Made;
};

TEST(AtomTable, ValuesRangesAndFactsAreTrue) {
  for (unsigned Seed = 0; Seed < 3000; ++Seed) {
    World W(Seed);
    for (int Step = 0; Step < 20; ++Step)
      ASSERT_NO_FATAL_FAILURE(W.step()) << "seed " << Seed;
  }
}

TEST(AtomTable, RangesAreTight) {
  AtomTable Table;
  Polynomial Thread = Table.input({InputKind::ThreadIdx, 0}, {0, 1023});
  auto IsExactly = [&](const Polynomial &P, Wide Low, Wide High) {
    return Table.range(P).Low == Low && Table.range(P).High == High;
  };
  EXPECT_TRUE(IsExactly(5 - Thread * 2, -2041, 5));
  EXPECT_TRUE(IsExactly(Table.divide(Thread, 32), 0, 31));
  EXPECT_TRUE(IsExactly(Table.modulo(Thread, 7), 0, 6));
  EXPECT_TRUE(IsExactly(Table.min(Thread, 9), 0, 9));
  EXPECT_TRUE(IsExactly(Table.bitAnd(Thread, 12), 0, 12));
}

TEST(AtomTable, AnOverflowingRangeIsUnbounded) {
  AtomTable Table;
  Polynomial X = Polynomial::of(Table.unknown(1, {0, pow2(64)}));
  EXPECT_FALSE(Table.range(X * X).High);
  EXPECT_FALSE(Table.isNeverNegative(pow2(90) - X * X));
}

TEST(AtomTable, UnknownsDifferAndOperationsAreShared) {
  AtomTable Table;
  Polynomial X = Polynomial::of(Table.unknown(1, {})),
             Y = Polynomial::of(Table.unknown(1, {}));
  EXPECT_FALSE(X == Y);
  EXPECT_TRUE(Table.min(X, Y) == Table.min(Y, X));
}

} // namespace
