#include "Runtime/Proofs/Specialiser.h"
#include "Solver/Models.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;

namespace {

constexpr Input X{InputKind::ThreadIdx, 0}, Y{InputKind::ThreadIdx, 1};

class Generator {
public:
  explicit Generator(unsigned Seed) : Random(Seed) {}

  Wide pick(std::initializer_list<Wide> Choices) {
    return Choices.begin()[Random() % Choices.size()];
  }
  ExprId small() {
    return L.constant(
        pick({-7, -1, 0, 1, 2, 3, 4, 6, 7, 12, 16, 37, 43, 64, 255}));
  }

  ExprId any(unsigned Depth) {
    if (!Depth--)
      return Random() % 3 ? L.input(Random() % 2 ? X : Y) : small();
    ExprId A = any(Depth), B = Random() % 3 ? small() : any(Depth);
    switch (Random() % 6) {
    case 0:
      return L.wrap(A, pick({3, 5, 8}), Random() % 2);
    case 1:
      return L.make(Op::Select, any(Depth), A, B);
    case 2:
      return L.sub(A, L.mul(L.make(Op::Div, A, B), B));
    case 3: {
      // A division by a multiplication, which may or may not be exact.
      ExprId High = L.make(Op::Div, L.mul(A, L.constant(Random() % 256)),
                           L.constant(256));
      return L.make(Op::Div, Random() % 2 ? L.add(High, A) : High,
                    L.constant(pick({1, 2, 8})));
    }
    default:
      constexpr Op Plain[] = {Op::Add, Op::Add, Op::Mul, Op::Div,
                              Op::Mod, Op::Min, Op::Max, Op::BitAnd};
      return L.make(Plain[Random() % std::size(Plain)], A, B);
    }
  }

  Logic L;
  std::mt19937 Random;
};

TEST(Specialiser, KeepsEveryValue) {
  for (unsigned Seed = 0; Seed < 1500; ++Seed) {
    Generator G(Seed);
    ExprId Root = G.any(3);
    Wide Low = G.pick({0, 0, -9}), High = G.pick({3, 15, 40});
    Logic Into;
    Specialiser Rewrite(Into, G.L.all(), [&](Input In) {
      return Rewrite.variable(Into.input(In),
                              {In.Index ? 0 : Low, In.Index ? 2 : High});
    });
    std::optional<ExprId> Same = Rewrite(Root);
    ASSERT_TRUE(Same);
    ExprList Before = G.L.extract(Root), After = Into.extract(*Same);
    // What is always negative is given as false.
    bool IsFalse = Into.asConstant(*Same) == -1;
    Assignment At;
    for (At[X] = Low; At[X] <= High; ++At[X])
      for (At[Y] = 0; At[Y] <= 2; ++At[Y])
        ASSERT_TRUE(IsFalse ? *At.evaluate(Before) < 0
                            : At.evaluate(Before) == At.evaluate(After))
            << Seed;
  }
}

TEST(Specialiser, FoldsALongSum) {
  constexpr int Links = 100000;
  Logic L, Into;
  ExprId Total = L.input(X);
  for (int I = 0; I < Links; ++I)
    Total = L.plus(Total, 1);
  Specialiser Rewrite(Into, L.all(),
                      [](Input) { return Specialiser::constant(7); });
  EXPECT_EQ(Rewrite(Total), Into.constant(Links + 7));
}

} // namespace
