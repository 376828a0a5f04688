#include "Runtime/Report/Suppressions.h"

#include <gtest/gtest.h>

using namespace gpubounds;
using namespace std::string_view_literals;

namespace {

TEST(Suppressions, TakesLinesAsPeopleTypeThem) {
  for (const char *Text :
       {"out-of-bounds:scale # known", "out-of-bounds:scale\t#known: yes",
        "out-of-bounds:scale# known", "out-of-bounds:scale // known",
        "\ufeff# mine\r\n\r\n  Out_Of_Bounds : scale \r\n",
        "; mine\rOUT OF BOUNDS:\u00a0scale\u00a0\r",
        "out-of-bounds:\"^scale(\""}) {
    Suppressions All;
    EXPECT_EQ(All.parse(Text, "file"), std::vector<std::string>()) << Text;
    EXPECT_TRUE(All.covers("out-of-bounds", {"scale(float*)"})) << Text;
    EXPECT_FALSE(All.covers("out-of-bounds", {"shift(float*)"})) << Text;
    EXPECT_FALSE(All.covers("misaligned", {"scale(float*)"})) << Text;
  }
}

TEST(Suppressions, ANameMayHoldAHash) {
  Suppressions All;
  EXPECT_TRUE(All.parse("*:buffer #1 # known\n*:C#/a.cu:3", "file").empty());
  EXPECT_TRUE(All.covers("misaligned", {"buffer #1"}));
  EXPECT_FALSE(All.covers("misaligned", {"buffer #2"}));
  EXPECT_TRUE(All.covers("misaligned", {"C#/a.cu:3"}));
  EXPECT_FALSE(All.covers("misaligned", {"C#/b.cu:3"}));
}

TEST(Suppressions, NamesTheLineAndTheCauseOfAMistake) {
  for (auto [Text, Start] :
       {std::pair("\r\nscale"sv, "file:2: expected KIND:PATTERN"),
        {"\r\rmisaligned: # none", "file:3: expected KIND:PATTERN"},
        {"leak:scale", "file:1: 'leak' is no kind"},
        {"\xff\xfe*\0:\0a\0"sv, "file:1: the file has NUL bytes"}}) {
    Suppressions All;
    std::vector<std::string> Problems = All.parse(Text, "file");
    ASSERT_EQ(Problems.size(), 1u) << Start;
    EXPECT_EQ(Problems[0].rfind(Start, 0), 0u) << Problems[0];
    EXPECT_TRUE(All.empty());
  }
}

} // namespace
