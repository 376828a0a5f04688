#include "Prover/Contracts/Theorems.h"

#include <gtest/gtest.h>

using namespace gpubounds;

namespace {

class TheoremsTest : public testing::Test {
protected:
  TheoremsTest() {
    Why.Needs.insert(1);
    Why.Conditions.insert(2);
    Shown.add(Slack, Branch, Why);
  }

  Polynomial Slack = Polynomial::of(AtomTable().unknown(1, {})) - 4;
  Scope Top, Branch{&Top}, Inner{&Branch}, OtherBranch{&Top};
  Support Why;
  Theorems Shown;
};

TEST_F(TheoremsTest, HoldOnlyUnderTheirGuards) {
  EXPECT_TRUE(Shown.includes(Slack, Branch, Why));
  EXPECT_TRUE(Shown.includes(Slack, Inner, Why));
  EXPECT_FALSE(Shown.includes(Slack, Top, Why));
  EXPECT_FALSE(Shown.includes(Slack, OtherBranch, Why));
}

TEST_F(TheoremsTest, HoldOnlyWithAllThatTheyRestOn) {
  EXPECT_FALSE(Shown.includes(Slack, Branch, {Why.Needs}));
  EXPECT_FALSE(Shown.includes(Slack, Branch, {{}, {}, {}, Why.Conditions}));
  Why.Needs.insert(3);
  Why.Conditions.insert(4);
  EXPECT_TRUE(Shown.includes(Slack, Branch, Why));
}

TEST_F(TheoremsTest, SayNothingOfABoundThatIsOffByOne) {
  EXPECT_FALSE(Shown.includes(Slack - 1, Branch, Why));
}

} // namespace
