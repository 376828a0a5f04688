#include "Runtime/Proofs/Family.h"
#include "Support/DiskCache.h"
#include "Support/Texts.h"

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <thread>

using namespace gpubounds;
namespace fs = std::filesystem;

namespace {

class Cache : public testing::Test {
protected:
  void TearDown() override { fs::remove_all(Root); }
  size_t numFiles() const {
    return std::distance(fs::directory_iterator(Root / "part"), {});
  }

  fs::path Root = fs::temp_directory_path() /
                  ("gpubounds-cache-" + std::to_string(getpid()));
  DiskCache Disk{Root, "part", 5 * 4096};
};

TEST_F(Cache, NoDamageIsMisread) {
  Disk.put("key", "value");
  ASSERT_EQ(Disk.get("key"), "value");
  EXPECT_FALSE(Disk.get("other"));
  fs::path File = *fs::directory_iterator(Root / "part");
  for (size_t At = 0; At < fs::file_size(File); ++At) {
    std::fstream(File).seekp(At).put('\xff');
    EXPECT_EQ(Disk.get("key").value_or("value"), "value");
    fs::resize_file(File, At);
    EXPECT_FALSE(Disk.get("key"));
    Disk.put("key", "value");
  }
}

TEST_F(Cache, StaysWithinItsSize) {
  Disk.put("first", "value");
  std::ofstream(Root / "part/not ours") << "kept";
  for (int I = 0; I < 20; ++I)
    Disk.put(std::to_string(I), "value");
  EXPECT_EQ(numFiles(), 6u);
  EXPECT_TRUE(fs::exists(Root / "part/not ours"));
}

TEST_F(Cache, DistrustsAFolderThatOthersCanWrite) {
  Disk.put("key", "value");
  fs::permissions(Root / "part", fs::perms::others_write,
                  fs::perm_options::add);
  EXPECT_FALSE(Disk.get("key"));
}

TEST_F(Cache, AReaderSeesOnlyWholeEntries) {
  std::string Long(3000, 'a');
  Disk.put("key", Long);
  std::thread Writer([&] {
    for (int I = 0; I < 300; ++I)
      Disk.put("key", I % 2 ? Long : "short");
  });
  for (int I = 0; I < 300; ++I) {
    std::optional<std::string> Read = Disk.get("key");
    EXPECT_TRUE(Read == Long || Read == "short");
  }
  Writer.join();
}

TEST(Pack, KeepsAnyBytes) {
  std::vector<Texts> Lists{{std::string("a\0\\0,;\\", 7), ""}, {}};
  EXPECT_EQ(pack(Lists).find('\0'), std::string::npos);
  EXPECT_EQ(unpack(pack(Lists)), Lists);
  EXPECT_FALSE(unpack("a\\"));
}

TEST(Family, CoversOnlyItsLine) {
  std::vector<Parameter> P{{{InputKind::Field, 0}, Parameter::Exactly},
                           {{InputKind::GridDim, 0}, Parameter::AtMost},
                           {{InputKind::BytesAfter, 0}, Parameter::AtLeast}};
  Family Line = familiesThrough(P, {600, 3, 2400}, {400, 2, 1600}).back();
  EXPECT_TRUE(Line.covers(P, {500, 2, 2000}));
  EXPECT_TRUE(Line.covers(P, {1, 1, 4000}));
  EXPECT_FALSE(Line.covers(P, {500, 2, 1999}));
  EXPECT_FALSE(Line.covers(P, {500, 4, 2000}));
  EXPECT_FALSE(Line.covers(P, {601, 3, 4000}));
  EXPECT_FALSE(Line.covers(P, {0, 1, 4000}));
  EXPECT_TRUE(decodeFamilies(encode(std::vector{Line}), 3)
                  .at(0)
                  .covers(P, {500, 2, 2000}));
  EXPECT_TRUE(decodeFamilies(encode(std::vector{Line}), 2).empty());
  Line.Step[0] = pow2(120);
  EXPECT_TRUE(decodeFamilies(encode(std::vector{Line}), 3).empty());
}

} // namespace
