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

TEST(RuntimeOptions, TakesSettingsAsPeopleTypeThem) {
  for (const char *Text : {"log_path=out;exitcode=7;trace=1",
                           "log_path=out\r\nexitcode=7 trace=1\r",
                           " log_path = out : exitcode= 7 ; trace =1",
                           "LOG_PATH=out:ExitCode=7:trace=True",
                           "log-path = 'out', exitcode=\"7\", trace=on",
                           "\ufefflog_path=out:exitcode=7\u00a0:trace=YES"}) {
    RuntimeOptions O;
    EXPECT_EQ(O.parse(Text), std::vector<std::string>()) << Text;
    EXPECT_EQ(O.LogPath, "out") << Text;
    EXPECT_EQ(O.ExitCode, 7) << Text;
    EXPECT_EQ(O.Trace, 1) << Text;
  }
}

TEST(RuntimeOptions, KeepsUnusualPaths) {
  RuntimeOptions O;
  EXPECT_TRUE(O.parse("log_path= json_path=o'neil/trace=1/log:cache_dir='a;b'")
                  .empty());
  EXPECT_EQ(O.LogPath, "");
  EXPECT_EQ(O.JsonPath, "o'neil/trace=1/log");
  EXPECT_EQ(O.CacheDir, "a;b");
}

TEST(RuntimeOptions, NamesTheCauseOfAMistake) {
  for (auto [Text, Cause] :
       {std::pair("colour=1:trace=1", "no option 'colour'"),
        {"log_path=my logs", "no option 'logs'"},
        {"log_path", "log_path needs '='"},
        {"log_path='out:exitcode=7", "quote that is not closed"},
        {"log_path=\"", "quote that is not closed"},
        {"log_path='out'put", "after its closing quote"},
        {"log_path=out|exitcode=7", "holds another setting"}}) {
    RuntimeOptions O;
    std::vector<std::string> Problems = O.parse(Text);
    ASSERT_EQ(Problems.size(), 1u) << Text;
    EXPECT_NE(Problems[0].find(Cause), std::string::npos) << Problems[0];
  }
}

TEST(RuntimeOptions, RefusesABadNumber) {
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
