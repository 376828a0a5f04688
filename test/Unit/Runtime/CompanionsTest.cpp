#include "Runtime/Launch/Companions.h"

#include <gtest/gtest.h>

#include <cstring>
#include <elf.h>
#include <filesystem>
#include <fstream>

using namespace gpubounds;
namespace fs = std::filesystem;

namespace {

/// An ELF file with one section, which holds its own name and comes last.
std::string cubinWith(const std::string &Section) {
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
  return std::string(reinterpret_cast<char *>(&Head), sizeof Head) + Section +
         '\0';
}

TEST(Cubins, OnlyThoseWithPtxAreKeptAndWhole) {
  std::string Cubin = cubinWith(PtxSection);
  EXPECT_EQ(cubinWithPtx((Cubin + "more").c_str()), Cubin);
  EXPECT_EQ(cubinWithPtx(cubinWith(".text").c_str()), "");
  EXPECT_EQ(cubinWithPtx(".version 8.0"), "");
  EXPECT_EQ(cubinWithPtx(""), "");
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
    Cuda.cuCtxGetDevice = [](CUdevice *) { return CUDA_SUCCESS; };
    Cuda.cuDeviceGetAttribute = [](int *, CUdevice_attribute, CUdevice) {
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
  uintmax_t numRuns() const { return fs::file_size(Folder + "/runs"); }

  std::string Folder = testing::TempDir() + "companions-XXXXXX";
  std::string Cubin = cubinWith(PtxSection);
  Driver Cuda;
  RuntimeOptions Options;
  Modules Code;
};

TEST_F(CompanionsTest, EachModuleLendsItsOwnVariablesToOneBuild) {
  Companions All(Cuda, Options, Code,
                 workerThatGives({"12345678", {"x"}, 0, ""}));
  All.noteLoad(1, module(100), Cubin.c_str());
  All.noteLoad(1, module(200), Cubin.c_str());
  EXPECT_EQ(All.of(1, module(100), "k"), module(107));
  EXPECT_EQ(All.of(1, module(200), "k"), module(207));
  EXPECT_EQ(numRuns(), 1u);
  All.of(1, module(100), "other");
  EXPECT_EQ(numRuns(), 2u);
}

TEST_F(CompanionsTest, AHandleThatIsUsedAgainIsAnotherModule) {
  Companions All(Cuda, Options, Code, workerThatGives({"12345678", {}, 0, ""}));
  All.noteLoad(1, module(100), Cubin.c_str());
  EXPECT_NE(All.of(1, module(100), "k"), nullptr);
  EXPECT_EQ(All.of(2, module(100), "k"), nullptr);
  All.noteLoad(1, module(100), ".version 8.0");
  EXPECT_EQ(All.of(1, module(100), "k"), nullptr);
}

TEST_F(CompanionsTest, AVariableThatIsNotFoundLeavesTheKernelAlone) {
  Companions All(Cuda, Options, Code,
                 workerThatGives({"12345678", {"y"}, 0, ""}));
  All.noteLoad(1, module(100), Cubin.c_str());
  EXPECT_EQ(All.of(1, module(100), "k"), nullptr);
}

TEST_F(CompanionsTest, APassingProblemIsTriedOnceForEachLoad) {
  Companions All(Cuda, Options, Code,
                 workerThatGives({"", {}, 0, "no ptxas", false}));
  for (uintptr_t Home : {100, 200}) {
    All.noteLoad(1, module(Home), Cubin.c_str());
    EXPECT_EQ(All.of(1, module(Home), "k"), nullptr);
    EXPECT_EQ(All.of(1, module(Home), "k"), nullptr);
  }
  EXPECT_EQ(numRuns(), 2u);
}

} // namespace
