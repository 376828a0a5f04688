#include "Runtime/Report/Json.h"

#include "llvm/Support/JSON.h"

#include <gtest/gtest.h>

#include <random>

using namespace gpubounds;

namespace {

TEST(Json, Nests) {
  Json Inner = Json::object()
                   .set("list", std::vector<Wide>{1, -2})
                   .set("none", std::vector<std::string>());
  EXPECT_EQ(
      Json::object().set("a", "b").merge(Json::object()).merge(Inner).text(),
      R"({"a":"b","list":[1,-2],"none":[]})");
}

TEST(Json, AnyBytesGiveValidText) {
  const char *Pieces[] = {"a",        "\"",
                          "\\",       "\n",
                          "\x01",     "\x7f",
                          "é",        "€",
                          "😀",       "\xc3",
                          "\x80",     "\xed\xa0\x80",
                          "\xc0\xaf", "\xf4\x90\x80\x80"};
  std::mt19937 Random(1);
  for (int Round = 0; Round < 5000; ++Round) {
    std::string Text;
    for (int Count = Random() % 4; Count; --Count)
      Text += Pieces[Random() % std::size(Pieces)];
    llvm::Expected<llvm::json::Value> Parsed =
        llvm::json::parse(Json(Text).text());
    ASSERT_TRUE(bool(Parsed)) << llvm::toString(Parsed.takeError());
    ASSERT_EQ(Parsed->getAsString() == Text, llvm::json::isUTF8(Text)) << Text;
  }
}

} // namespace
