#include "Runtime/Options.h"

#include <gtest/gtest.h>

using namespace gpubounds;

namespace {

TEST(RuntimeOptions, TakesTheSanitizersSyntax) {
  RuntimeOptions O;
  EXPECT_TRUE(
      O.parse(":halt_on_error=false,exitcode=3 trace=true::exitcode=255")
          .empty());
  EXPECT_EQ(O.HaltOnError, 0);
  EXPECT_EQ(O.Trace, 1);
  EXPECT_EQ(O.ExitCode, 255);
}

TEST(RuntimeOptions, QuotesKeepAPathWhole) {
  RuntimeOptions O;
  EXPECT_TRUE(O.parse("log_path='a b:c':json_path=d/e:trace=1").empty());
  EXPECT_EQ(O.LogPath, "a b:c");
  EXPECT_EQ(O.JsonPath, "d/e");
  EXPECT_EQ(O.Trace, 1);
}

TEST(RuntimeOptions, NamesAnUnknownOptionAndGoesOn) {
  RuntimeOptions O;
  std::vector<std::string> Problems = O.parse("colour=1:trace=1");
  ASSERT_EQ(Problems.size(), 1u);
  EXPECT_NE(Problems[0].find("'colour'"), std::string::npos);
  EXPECT_EQ(O.Trace, 1);
}

TEST(RuntimeOptions, ABadValueKeepsTheDefault) {
  for (const char *Text :
       {"exitcode", "exitcode=", "exitcode=-1", "exitcode=256", "exitcode=2x",
        "exitcode==2", "exitcode=99999999999999999999", "=2"}) {
    RuntimeOptions O;
    EXPECT_EQ(O.parse(Text).size(), 1u) << Text;
    EXPECT_EQ(O.ExitCode, 1) << Text;
  }
}

TEST(RuntimeOptions, HelpShowsTheDefaults) {
  for (const char *Setting : {"halt_on_error=1 ", "exitcode=1 ", "trace=0 "})
    EXPECT_NE(RuntimeOptions::help().find(Setting), std::string::npos)
        << Setting;
}

} // namespace
