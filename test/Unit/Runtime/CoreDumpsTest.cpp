#include "Runtime/Report/CoreDumps.h"

#include <gtest/gtest.h>

#include <elf.h>
#include <fstream>
#include <sys/resource.h>
#include <thread>

using namespace gpubounds;

namespace {

template <class... Ts> std::string bytesOf(Ts... Values) {
  return (std::string(reinterpret_cast<char *>(&Values), sizeof Values) + ...);
}

class ElfWriter {
public:
  /// Gives its index. A table has one entry, unless \p EntryBytes says so.
  uint32_t add(uint32_t Type, const std::string &Content, uint32_t Link = 0,
               uint32_t Info = 0, uint64_t EntryBytes = 0) {
    Sections.push_back({0, Type, 0, 0, sizeof(Elf64_Ehdr) + Body.size(),
                        Content.size(), Link, Info, 0,
                        EntryBytes ? EntryBytes : Content.size()});
    Body += Content;
    return Sections.size() - 1;
  }
  /// As in a large file, the first section has their count.
  std::string bytes() {
    Elf64_Ehdr Header{};
    std::memcpy(Header.e_ident, ELFMAG, SELFMAG);
    Header.e_shoff = sizeof Header + Body.size();
    Header.e_shentsize = sizeof(Elf64_Shdr);
    Sections[0].sh_size = Sections.size();
    std::string All = bytesOf(Header) + Body;
    for (const Elf64_Shdr &S : Sections)
      All += bytesOf(S);
    return All;
  }

private:
  std::string Body;
  std::vector<Elf64_Shdr> Sections{1};
};

constexpr uint32_t IllegalAddress = 14, Assertion = 12;
constexpr uint64_t First = 0x1000, Second = 0x2000, Zero = 0;

/// The kernels "first" and "second" are running. Unless \p HasEnded, so is the
/// warp of the second that raised \p Exception.
std::string dumpOf(uint32_t Exception, bool HasEnded = false) {
  ElfWriter Cubin, Dump;
  uint32_t Names = Cubin.add(SHT_STRTAB, std::string("first\0second\0", 13));
  Cubin.add(SHT_SYMTAB,
            bytesOf(Elf64_Sym{0, STT_FUNC, 0x10, 1, First, 0x100},
                    Elf64_Sym{6, STT_FUNC, 0x10, 1, Second, 0x100}),
            Names, 0, sizeof(Elf64_Sym));
  Dump.add(SHT_LOUSER + 7, Cubin.bytes() + std::string(1 << 17, ' '));
  auto Grid = [](uint64_t Id, uint64_t Entry, Dim3 Blocks) {
    return bytesOf(Id, Zero, Zero, Entry, Zero, Zero, Zero, Zero, Zero, Blocks,
                   Dim3{64, 1, 1});
  };
  std::string One = Grid(7, First, {1, 1, 1});
  uint32_t Grids = Dump.add(SHT_LOUSER + 12,
                            HasEnded ? One : One + Grid(8, Second, {3, 2, 1}),
                            0, 0, One.size());
  Dump.add(SHT_LOUSER + 18, "theirs", Grids, 0);
  Dump.add(SHT_LOUSER + 18, "own", Grids, 1);
  uint32_t Processors =
      Dump.add(SHT_LOUSER + 11, bytesOf(0, 0, Exception, 1, Second + 0x20));
  if (HasEnded)
    return Dump.bytes();
  uint32_t Blocks = Dump.add(SHT_LOUSER + 13,
                             bytesOf(uint64_t(8), Dim3{2, 1, 0}), Processors);
  uint32_t Warps =
      Dump.add(SHT_LOUSER + 14,
               bytesOf(Second + 0x20, 0, 1, 1, int(!Exception), 1), Blocks);
  Dump.add(SHT_LOUSER + 15,
           bytesOf(Second + 0x40, Zero, 0, Dim3{32, 0, 0}, Exception), Warps);
  return Dump.bytes();
}

TEST(CoreDump, TheFaultingWarpLeadsToItsGrid) {
  DumpedFault F = readDump(dumpOf(IllegalAddress)).value_or(DumpedFault());
  EXPECT_EQ(F.Cause, DumpedFault::Exception);
  EXPECT_EQ(F.Symbol, "second");
  EXPECT_EQ(F.Offset, 0x20u);
  DumpedFault::Launch Launch = F.Launched.value_or(DumpedFault::Launch());
  EXPECT_EQ(Launch.Arguments, "own");
  EXPECT_EQ(Launch.Grid.Y, 2u);
  EXPECT_EQ(F.By.value_or(DumpedFault::Warp()).FirstThread.X, 32u);
  EXPECT_EQ(F.By.value_or(DumpedFault::Warp()).Block.X, 2u);
}

TEST(CoreDump, AKernelThatHasEndedIsNotTakenForOneThatRuns) {
  DumpedFault F =
      readDump(dumpOf(IllegalAddress, true)).value_or(DumpedFault());
  EXPECT_EQ(F.Symbol, "second");
  EXPECT_FALSE(F.Launched || F.By);
}

TEST(CoreDump, OneThatIsCutOffOrShowsNoFaultGivesNothing) {
  std::string Whole = dumpOf(IllegalAddress);
  EXPECT_EQ(sizeOfDump(Whole), Whole.size());
  for (size_t Size : {size_t(0), size_t(63), size_t(64), Whole.size() - 1})
    EXPECT_FALSE(readDump(Whole.substr(0, Size))) << Size;
  EXPECT_FALSE(readDump(dumpOf(0, true)));
}

/// A driver that writes a dump in its next wait. That wait succeeds, and only a
/// while later does the context have an error.
class CoreDumpsTest : public testing::Test {
protected:
  static inline std::string Path;
  static inline bool IsUsers;
  static inline std::atomic<CUresult> Sticky;

  CoreDumpsTest() {
    Path = "", IsUsers = false, Sticky = CUDA_SUCCESS;
    Cuda.GetDumpDefault = [](int, void *Value, size_t *) {
      *static_cast<bool *>(Value) = IsUsers;
      return CUDA_SUCCESS;
    };
    Cuda.SetDumpDefault = [](int Setting, void *Value, size_t *) {
      if (constexpr int File = 5; Setting == File)
        Path = static_cast<char *>(Value);
      return CUDA_SUCCESS;
    };
    Cuda.cuCtxGetId = [](auto...) { return Sticky.load(); };
    Cuda.cuCtxGetCurrent = Cuda.cuCtxPopCurrent = succeed;
    Cuda.cuCtxPushCurrent = succeed;
    Cuda.cuCtxGetDevice = succeed;
    Cuda.cuDeviceGetAttribute = succeed;
  }
  template <class... Ts> static CUresult succeed(Ts...) { return CUDA_SUCCESS; }

  template <class Function> int guard(Function Call) {
    return Dumps.guard(Call, {});
  }

  int waitThatMeets(uint32_t Exception, CUresult Later) {
    return waitThatMeets([&](std::ostream &Out) { Out << dumpOf(Exception); },
                         Later);
  }
  int waitThatMeets(const std::function<void(std::ostream &)> &Write,
                    CUresult Later) {
    Context In(Cuda, 1, nullptr);
    Dumps.start();
    EXPECT_TRUE(Dumps.watch(In));
    EXPECT_EQ(guard([] { return CUDA_SUCCESS; }), CUDA_SUCCESS);
    std::thread Raiser;
    int Status = guard([&] {
      std::ofstream Out(Path);
      Write(Out);
      Raiser = std::thread([=] {
        std::this_thread::sleep_for(std::chrono::milliseconds(30));
        Sticky = Later;
      });
      return CUDA_SUCCESS;
    });
    Raiser.join();
    return Status;
  }

  // Its threads never end.
  Driver &Cuda = *new Driver;
  CoreDumps &Dumps = *new CoreDumps(Cuda, *new Contexts(Cuda), [] {});
};

TEST_F(CoreDumpsTest, AWaitGivesTheErrorThatTheDriverHoldsBack) {
  EXPECT_EQ(waitThatMeets(IllegalAddress, CUDA_ERROR_ILLEGAL_ADDRESS),
            CUDA_ERROR_ILLEGAL_ADDRESS);
  EXPECT_EQ(Dumps.outcome().Fault.value_or(DumpedFault()).Symbol, "second");
  // A reset must still succeed.
  EXPECT_EQ(guard([] { return CUDA_SUCCESS; }), CUDA_SUCCESS);

  // A later context has a fault of its own.
  Sticky = CUDA_SUCCESS;
  EXPECT_EQ(waitThatMeets(Assertion, CUDA_ERROR_LAUNCH_FAILED),
            CUDA_ERROR_ASSERT);
}

TEST_F(CoreDumpsTest, OneThatMemoryCannotHoldCostsOnlyTheName) {
  auto Flood = [](std::ostream &Out) {
    rlim_t Pages = 0;
    std::ifstream("/proc/self/statm") >> Pages;
    rlim_t Most = Pages * getpagesize() + (256 << 20);
    rlimit Cap{Most, Most};
    setrlimit(RLIMIT_AS, &Cap);
    std::string Piece(1 << 20, 'x');
    for (int I = 0; I < 400; ++I)
      Out << Piece;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(_exit(waitThatMeets(Flood, CUDA_ERROR_ILLEGAL_ADDRESS) !=
                    CUDA_ERROR_ILLEGAL_ADDRESS),
              testing::ExitedWithCode(0), "its core dump is too large");
}

TEST_F(CoreDumpsTest, AWaitForAnotherContextIsMadeAgain) {
  static thread_local bool IsElsewhere;
  Cuda.cuCtxGetId = [](auto...) {
    return IsElsewhere ? CUDA_SUCCESS : Sticky.load();
  };
  Context In(Cuda, 1, nullptr);
  Dumps.start(), Dumps.watch(In), IsElsewhere = true;
  auto Wait = [] {
    CUresult Before = Sticky;
    // The work behind the fault makes a second dump.
    for (int Round = 0; !Before && Round < 2; ++Round) {
      std::ofstream(Path) << dumpOf(IllegalAddress);
      std::this_thread::sleep_for(std::chrono::milliseconds(100));
    }
    Sticky = CUDA_ERROR_ILLEGAL_ADDRESS;
    return Before;
  };
  EXPECT_EQ(Dumps.guard(Wait, {/*Waits=*/false, /*IsRepeatable=*/true}),
            CUDA_ERROR_ILLEGAL_ADDRESS);
}

TEST_F(CoreDumpsTest, AnAssertionKeepsItsOwnError) {
  EXPECT_EQ(waitThatMeets(Assertion, CUDA_ERROR_LAUNCH_FAILED),
            CUDA_ERROR_ASSERT);
  EXPECT_EQ(guard([] { return CUDA_ERROR_LAUNCH_FAILED; }), CUDA_ERROR_ASSERT);
}

TEST_F(CoreDumpsTest, ATrapIsNoMisalignedAccess) {
  EXPECT_EQ(waitThatMeets(0, CUDA_ERROR_MISALIGNED_ADDRESS),
            CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(CoreDumpsTest, AnErrorThatNeverComesIsGivenAllTheSame) {
  EXPECT_EQ(waitThatMeets(IllegalAddress, CUDA_SUCCESS),
            CUDA_ERROR_LAUNCH_FAILED);
  EXPECT_EQ(guard([] { return CUDA_SUCCESS; }), CUDA_ERROR_LAUNCH_FAILED);
}

TEST_F(CoreDumpsTest, TheUsersOwnDumpsAreLeftAlone) {
  IsUsers = true;
  Dumps.start();
  Dumps.stop();
  EXPECT_EQ(Path, "");
  EXPECT_TRUE(Dumps.beforeDebugger());
}

TEST_F(CoreDumpsTest, BesideAProfilerADumpMustFail) {
  Dumps.start();
  Dumps.stop();
  EXPECT_FALSE(Dumps.beforeDebugger());
}

} // namespace
