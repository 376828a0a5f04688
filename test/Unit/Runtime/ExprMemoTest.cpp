#include "Runtime/Launch/ExprMemo.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;

namespace {

TEST(ExprMemo, AgreesWithAFreshEvaluation) {
  std::mt19937 Random(1);
  size_t NumOverflows = 0, NumValues = 0;
  auto Number = [&] {
    return Random() % 40 ? Wide(Random() % 9) - 4 : pow2(Random() % 126);
  };
  for (int Round = 0; Round < 200; ++Round) {
    // More than have a bit of their own.
    std::vector<Wide> Inputs(1 + Random() % 40), Scratch;
    ExprList Exprs{{Op::Constant, {}, {}, Number()}};
    for (uint32_t I = 0; I < Inputs.size(); ++I)
      Exprs.push_back({Op::Input, {}, {InputKind::Field, I}});
    for (int Step = 0; Step < 40; ++Step) {
      auto Any = [&] { return ExprId(Random() % Exprs.size()); };
      Op Operation = Op(2 + Random() % (size_t(Op::Last) - 1));
      Exprs.push_back({Operation, {ExprId(Exprs.size() - 1), Any(), Any()}});
    }
    ExprMemo Memo(Exprs);
    auto Read = [&](Input In) { return Inputs[In.Index]; };
    for (int Launch = 0; Launch < 100; ++Launch) {
      std::optional<Wide> Expected = evaluate(Exprs, Read, Scratch);
      ASSERT_TRUE(Memo.evaluate(Read) == Expected) << Round << " " << Launch;
      ++(Expected ? NumValues : NumOverflows);
      Inputs[Random() % Inputs.size()] = Number();
    }
  }
  EXPECT_GT(std::min(NumValues, NumOverflows), 100U);
}

} // namespace
