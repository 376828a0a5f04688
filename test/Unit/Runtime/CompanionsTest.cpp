#include "Runtime/Launch/Companions.h"

#include <gtest/gtest.h>

#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>
#include <unistd.h>

using namespace gpubounds;
namespace fs = std::filesystem;

namespace {

/// An ELF file with one section, which holds its own name and comes last.
std::string cubinWith(std::string_view Section) {
  struct {
    Elf64_Ehdr File;
    Elf64_Shdr Names;
  } Head{};
  std::memcpy(Head.File.e_ident, ELFMAG, SELFMAG);
  Head.File.e_ident[EI_CLASS] = ELFCLASS64;
  Head.File.e_shoff = sizeof Head.File;
  Head.File.e_shentsize = sizeof Head.Names, Head.File.e_shnum = 1;
  Head.Names.sh_type = SHT_STRTAB;
  Head.Names.sh_offset = sizeof Head, Head.Names.sh_size = Section.size() + 1;
  return std::string(reinterpret_cast<char *>(&Head), sizeof Head) +
         std::string(Section) + '\0';
}

bool hasSource(std::string_view Image) {
  return sourceAmong(partsOf(Image), {90, 90}).has_value();
}

TEST(CompanionWorker, OneThatTakesTooLongIsNotAskedAgainButOneThatFailsIs) {
  fs::path Folder =
      fs::path(testing::TempDir()) / ("worker" + std::to_string(getpid()));
  fs::create_directories(Folder);
  DiskCache Cache(Folder / "cache", "kernels", 1 << 20);
  auto RunsOf = [&](const char *Name, const char *Then, const char *Problem) {
    fs::path Worker = Folder / Name, Runs = Worker.string() + ".runs";
    std::ofstream(Worker) << "#!/bin/sh\necho >> \"$0.runs\"\n" << Then;
    fs::permissions(Worker, fs::perms::owner_all);
    for (int Run = 0; Run < 2; ++Run) {
      CompanionReply Reply =
          askFor({{}, "", Name}, Worker, Cache, std::chrono::seconds(2));
      EXPECT_NE(Reply.Problem.find(Problem), std::string::npos);
      EXPECT_FALSE(Reply.IsLasting);
    }
    return fs::file_size(Runs);
  };
  EXPECT_EQ(RunsOf("slow", "exec sleep 60", "took over 2 s"), 1u);
  EXPECT_EQ(RunsOf("killed", "kill -9 $$", "failed"), 2u);
  fs::remove_all(Folder);
}

TEST(Images, OnlyThoseWithPtxAreKeptAndWhole) {
  std::string Cubin = cubinWith(PtxSection);
  EXPECT_EQ(extentOf((Cubin + "more").c_str()), Cubin);
  EXPECT_TRUE(hasSource(Cubin));
  EXPECT_TRUE(hasSource(".version 8.0"));
  EXPECT_FALSE(hasSource(cubinWith(".text")));
  EXPECT_FALSE(hasSource(""));
}

CodePart part(std::string_view Name, unsigned Architecture, char Suffix = 0) {
  return {Name,
          Name[0] == 's',
          CodePart::Plain,
          0,
          Architecture,
          Suffix,
          Name[0] != 's' || Name.back() == '+'};
}

std::string_view chosen(const std::vector<CodePart> &Parts, unsigned Binary,
                        unsigned Ptx) {
  return sourceAmong(Parts, {Binary, Ptx}).value_or(CodePart{"none"}).Bytes;
}

TEST(Images, OnlyThePtxOfTheRunningCodeWillDo) {
  EXPECT_EQ(chosen({part("compute_80", 80), part("sm_90", 90)}, 90, 90),
            "none");
  EXPECT_EQ(chosen({part("compute_80", 80), part("sm_90", 90)}, 90, 80),
            "compute_80");
  EXPECT_EQ(chosen({part("compute_80", 80), part("sm_90+", 90)}, 90, 90),
            "sm_90+");
  std::vector Specific{part("compute_90", 90), part("sm_90a", 90, 'a')};
  EXPECT_EQ(chosen(Specific, 90, 90), "none");
  Specific.push_back(part("compute_90a", 90, 'a'));
  EXPECT_EQ(chosen(Specific, 90, 90), "compute_90a");
  EXPECT_EQ(chosen(Specific, 100, 90), "compute_90");
}

TEST(Replies, AListHasEachUnderItsOwnKey) {
  std::string List;
  addToList(List, {{}, "digest", "k", 80}, {{"a\0b", 3}});
  addToList(List, {{}, "digest", "k", 90}, {"", {}, 0, "too large"});
  auto Find = [&](unsigned Architecture) {
    return findInList(List, {{}, "digest", "k", Architecture})
        .value_or(CompanionReply{"", {}, 0, "missing"});
  };
  EXPECT_EQ(Find(80).Cubin, std::string("a\0b", 3));
  EXPECT_EQ(Find(90).Problem, "too large");
  EXPECT_EQ(Find(100).Problem, "missing");
}

TEST(Replies, AddressesMustFitInTheCubin) {
  EXPECT_TRUE(decodeCompanionReply(encode({"123456789", {"x"}, 1, ""})));
  EXPECT_FALSE(decodeCompanionReply(encode({"123456789", {"x"}, 2, ""})));
}

/// A module's handle is the number that its image starts with, and the address
/// of its variable is 7 more.
class CompanionsTest : public testing::Test {
protected:
  CompanionsTest() {
    Cuda.cuFuncGetAttribute = [](int *, CUfunction_attribute, CUfunction) {
      return CUDA_SUCCESS;
    };
    Cuda.cuModuleGetGlobal = [](CUdeviceptr *At, size_t *, CUmodule In,
                                const char *Name) {
      *At = uintptr_t(In) + 7;
      return Name == std::string("x") ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
    };
    Cuda.LoadModule = [](CUmodule *Loaded, const void *Image) {
      std::memcpy(static_cast<void *>(Loaded), Image, sizeof(void *));
      return CUDA_SUCCESS;
    };
    Options.CacheDir = mkdtemp(Folder.data());
  }
  ~CompanionsTest() override { fs::remove_all(Folder); }

  static CUmodule module(uintptr_t N) { return reinterpret_cast<CUmodule>(N); }

  /// Gives the worker's path. Each of its runs adds a byte to a file.
  std::string workerThatGives(const CompanionReply &Reply) {
    std::string Path = Folder + "/worker";
    std::ofstream(Folder + "/reply") << encode(Reply) << '\0';
    std::ofstream(Path) << "#!/bin/bash\ncd \"${0%/*}\"\nread -rd ''\n"
                           "echo >>runs\ncat reply\n";
    fs::permissions(Path, fs::perms::owner_all);
    return Path;
  }
  static CUmodule launch(Companions &All, uint64_t ContextId, CUmodule Home,
                         const char *Symbol) {
    return All.of(ContextId, Home, nullptr, Symbol, /*IsLaunched=*/true)
        .Companion;
  }
  uintmax_t numRuns() const { return fs::file_size(Folder + "/runs"); }

  std::string Folder = testing::TempDir() + "companions-XXXXXX";
  std::string Cubin = cubinWith(PtxSection);
  Driver Cuda;
  RuntimeOptions Options;
  Modules Code;
};

TEST(CompanionReply, TakesAddressesAsTextInPtx) {
  CompanionReply Reply{
      "//{0x0000000000000000,0x0000000000000000 }", {"x", "y"}, 3};
  Reply.setAddress(0, 0x7f00000000ab), Reply.setAddress(1, UINT64_MAX);
  EXPECT_EQ(Reply.Cubin, "//{0x00007f00000000ab,0xffffffffffffffff }");
  EXPECT_TRUE(decodeCompanionReply(encode(Reply)));
  Reply.Cubin.resize(30);
  EXPECT_FALSE(decodeCompanionReply(encode(Reply)));
}

TEST_F(CompanionsTest, EachModuleLendsItsOwnVariablesToOneBuild) {
  CompanionStore Store(Options, workerThatGives({"12345678", {"x"}, 0, ""}));
  Companions All(Cuda, Store, Code);
  All.noteLoad(1, module(100), Cubin.c_str());
  All.noteLoad(1, module(200), Cubin.c_str());
  EXPECT_EQ(launch(All, 1, module(100), "k"), module(107));
  EXPECT_EQ(launch(All, 1, module(200), "k"), module(207));
  EXPECT_EQ(numRuns(), 1u);
  launch(All, 1, module(100), "other");
  EXPECT_EQ(numRuns(), 2u);
}

TEST_F(CompanionsTest, AHandleThatIsUsedAgainIsAnotherModule) {
  CompanionStore Store(Options, workerThatGives({"12345678", {}, 0, ""}));
  Companions All(Cuda, Store, Code);
  All.noteLoad(1, module(100), Cubin.c_str());
  EXPECT_NE(launch(All, 1, module(100), "k"), nullptr);
  EXPECT_EQ(launch(All, 2, module(100), "k"), nullptr);
  All.noteLoad(1, module(100), cubinWith(".text").c_str());
  EXPECT_EQ(launch(All, 1, module(100), "k"), nullptr);
}

TEST_F(CompanionsTest, AVariableThatIsNotFoundLeavesTheKernelAlone) {
  CompanionStore Store(Options, workerThatGives({"12345678", {"y"}, 0, ""}));
  Companions All(Cuda, Store, Code);
  All.noteLoad(1, module(100), Cubin.c_str());
  EXPECT_EQ(launch(All, 1, module(100), "k"), nullptr);
}

TEST_F(CompanionsTest, APassingProblemIsTriedOnceForEachLoad) {
  CompanionStore Store(Options,
                       workerThatGives({"", {}, 0, "no ptxas", false}));
  Companions All(Cuda, Store, Code);
  for (uintptr_t Home : {100, 200}) {
    All.noteLoad(1, module(Home), Cubin.c_str());
    EXPECT_EQ(launch(All, 1, module(Home), "k"), nullptr);
    EXPECT_EQ(launch(All, 1, module(Home), "k"), nullptr);
  }
  EXPECT_EQ(numRuns(), 2u);
}

TEST_F(CompanionsTest, FewAreMadeForKernelsThatAreNeverLaunched) {
  CompanionStore Store(Options, workerThatGives({"12345678", {}, 0, ""}));
  Companions All(Cuda, Store, Code);
  All.noteLoad(1, module(100), Cubin.c_str());
  auto Take = [&](unsigned Number) {
    return All.of(1, module(100), nullptr, std::to_string(Number).c_str(),
                  /*IsLaunched=*/false);
  };
  for (unsigned Number = 0; Number < 40; ++Number)
    EXPECT_TRUE(Take(Number).IsProvisional);
  EXPECT_EQ(numRuns(), 16u);
  launch(All, 1, module(100), "0");
  EXPECT_NE(Take(40).Companion, nullptr);
}

} // namespace
