#include "Analysis/InlinePtx.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;

namespace {

PtxAccess only(const char *Text) {
  PtxEffects Effects = readInlinePtx(Text);
  EXPECT_EQ(Effects.Accesses.size(), 1u) << Text << Effects.Unknown;
  return Effects.Accesses.empty() ? PtxAccess() : Effects.Accesses[0];
}

TEST(InlinePtx, AddsUpTheTypes) {
  EXPECT_EQ(
      only("ld.global.nc.L2::128B.v4.f32 {$0,$1,$2,$3}, [$4];").Bytes.Number,
      16);
  EXPECT_EQ(only("st.shared::cta.u8 [$0], $1;").Bytes.Number, 1);
  EXPECT_EQ(only("red.global.add.noftz.bf16x2 [$0], $1;").Bytes.Number, 4);
  EXPECT_EQ(only("atom.relaxed.sys.cas.b64 $0,[$1],$2,$3;").Bytes.Number, 8);
}

TEST(InlinePtx, ReadsAddresses) {
  PtxAccess A =
      only("// [a comment]; \n ld.shared.u32 $0, [ ${1:x} + -0x10 ];");
  EXPECT_TRUE(A.IsShared);
  EXPECT_EQ(A.Address, 1u);
  EXPECT_EQ(A.Offset.Number, -16);
  EXPECT_EQ(only("st.u32 [$0+$2], $1;").Offset.Operand, 2u);
}

TEST(InlinePtx, FollowsPredicates) {
  PtxAccess A = only(
      "{\n .reg .pred p;\n setp.eq.u32 p, $2, 0;\n @!p ld.u32 $0, [$1];\n}");
  ASSERT_EQ(A.OnlyIf.size(), 1u);
  EXPECT_EQ(A.OnlyIf[0].Operand, 2u);
  EXPECT_FALSE(A.OnlyIf[0].IfZero);
}

TEST(InlinePtx, TakesAnOperandForAPredicate) {
  PtxAccess A =
      only("mov.u32 $0, 0x0;\n\t@$2 ld.global.b32 { $0 }, [ $1 + 0 ];");
  ASSERT_EQ(A.OnlyIf.size(), 1u);
  EXPECT_EQ(A.OnlyIf[0].Operand, 2u);
  EXPECT_FALSE(A.OnlyIf[0].IfZero);
  EXPECT_TRUE(only("@!${2} st.u32 [$0], $1;").OnlyIf[0].IfZero);
}

TEST(InlinePtx, AnOutputOverwritesTheInputThatIsTiedToIt) {
  const char *Text = "add.u64 $0, $0, 4096; st.global.u32 [$1], 1;";
  EXPECT_TRUE(readInlinePtx(Text).Unknown.empty());
  EXPECT_FALSE(readInlinePtx(Text, {{0, 1}}).Unknown.empty());
}

TEST(InlinePtx, APredicateEndsWithItsScope) {
  EXPECT_FALSE(readInlinePtx("{.reg .pred p; setp.eq.b32 p, $1, 0;"
                             "{.reg .pred p; setp.ne.b32 p, $1, 0;}"
                             "@p st.global.u32 [$0], 1;}")
                   .Unknown.empty());
  EXPECT_FALSE(readInlinePtx("{.reg .pred p; setp.eq.b32 p, $1, 0;"
                             "{.reg .pred p; @p st.global.u32 [$0], 1;}}")
                   .Unknown.empty());
}

TEST(InlinePtx, ListsAStatementWithNoOpcode) {
  EXPECT_FALSE(readInlinePtx("@p $3 [$0], $1;").Unknown.empty());
  EXPECT_TRUE(readInlinePtx(".local .b8 bytes[4];").Unknown.empty());
}

TEST(InlinePtx, ACopyReadsOnlyWhatItIsTold) {
  PtxEffects Copy = readInlinePtx(
      "cp.async.cg.shared.global.L2::cache_hint [$0], [$1], 16, $2, $3;");
  ASSERT_EQ(Copy.Accesses.size(), 2u);
  EXPECT_EQ(Copy.Accesses[0].Bytes.Operand, 2u);
  EXPECT_EQ(Copy.Accesses[1].Bytes.Number, 16);
}

TEST(InlinePtx, GivesUpOnWhatItCannotFollow) {
  for (const char *Text :
       {"add.u64 $0, $0, 8; st.u32 [$0], 1;",
        "ld.u64 $0, [$0]; ld.u64 $0, [$0];",
        "setp.ne.u32 p, $1, 0; not.pred p, p; @p st.u32 [$0], 1;",
        "@p bra Done; st.u32 [$0], 1; Done:", "Again: ld.u32 $0, [$1];",
        "Again: mbarrier.inval.b64 [$0]; add.u64 $0, $0, 8; bra Again;",
        "ld.global.u32 $0, [table];",
        "cp.async.bulk.global.shared.cp_mask [$0], [$1], $2, $3;",
        "call f, ($0);"}) {
    PtxEffects Effects = readInlinePtx(Text);
    EXPECT_FALSE(Effects.Unknown.empty()) << Text;
    EXPECT_TRUE(Effects.Accesses.empty()) << Text;
  }
}

TEST(InlinePtx, MostInstructionsTouchNothing) {
  for (const char *Text : {"", "mov.u32 $0, %laneid;",
                           "prefetch.global.L2 [$0];", "cp.async.wait_all;"}) {
    PtxEffects Effects = readInlinePtx(Text);
    EXPECT_TRUE(Effects.Unknown.empty() && Effects.Accesses.empty()) << Text;
  }
}

TEST(InlinePtx, DamagedTextGivesSaneAccesses) {
  const std::string Whole =
      "{.reg .pred p; setp.ne.b32 p, $2, 0; @p ld.v2.u32 {$0,$1}, [$3+8]; /**/"
      "cp.async.ca.shared.global [$4], [$3], 8, p;}";
  std::mt19937 Random(1);
  for (int Round = 0; Round < 5000; ++Round) {
    std::string Text = Whole;
    for (int Edit = 0; Edit < 3; ++Edit)
      Text.replace(Random() % Text.size(), Random() % 4,
                   Whole.substr(Random() % Whole.size(), Random() % 4));
    for (const PtxAccess &A : readInlinePtx(Text).Accesses)
      ASSERT_TRUE(A.Alignment && !(A.Alignment & (A.Alignment - 1))) << Text;
  }
}

} // namespace
