#include "Plugin/Options.h"
#include "Support/OwnFolder.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/MemoryBuffer.h"

#include <unistd.h>

using namespace llvm;

namespace gpubounds {

static cl::OptionCategory Category("gpubounds");

static cl::opt<bool> Checks("gpubounds-checks", cl::init(true), cl::Hidden,
                            cl::desc("Prove or check memory accesses"));
static cl::opt<unsigned> Budget(
    "gpubounds-budget", cl::init(100000), cl::cat(Category),
    cl::desc("The prover's steps for each kernel; 0 checks every access"));
static cl::opt<bool> Errors("gpubounds-error", cl::cat(Category),
                            cl::desc("Make compile-time findings errors"));
static cl::opt<WarningLevel> Warn(
    "gpubounds-warn", cl::init(WarningLevel::Certain), cl::cat(Category),
    cl::desc("Which launches to warn about at compile time"),
    cl::values(clEnumValN(WarningLevel::None, "none", "None"),
               clEnumValN(WarningLevel::Certain, "certain",
                          "Those that fault whenever they reach the access"),
               clEnumValN(WarningLevel::Possible, "possible",
                          "Also those that fault for some sizes")));
static cl::opt<std::string>
    DetailsFile("gpubounds-details", cl::Hidden,
                cl::desc("Write what gpubounds verify needs to this file"));
static cl::opt<std::string>
    IgnoreList("gpubounds-ignorelist", cl::cat(Category),
               cl::value_desc("file"),
               cl::desc("The files, kernels and functions to leave unchecked"));
static cl::opt<std::string>
    Log("gpubounds-log", cl::cat(Category), cl::value_desc("folder"),
        cl::desc("Write verdicts and findings there, for gpubounds report"));
static cl::opt<bool>
    SourceLines("gpubounds-source-lines", cl::init(true), cl::cat(Category),
                cl::desc("Keep the text of checked lines, for reports"));
static cl::opt<std::string> SolverPath("gpubounds-solver", cl::cat(Category),
                                       cl::value_desc("path"),
                                       cl::desc("The solver's worker program"));
static cl::opt<unsigned> SolverTimeout(
    "gpubounds-solver-timeout", cl::init(SolverOptions().TimeoutMs),
    cl::cat(Category), cl::value_desc("ms"),
    cl::desc("How long one query may take before the solver is killed"));
static cl::opt<std::string>
    RuntimePath("gpubounds-runtime", cl::cat(Category), cl::value_desc("path"),
                cl::desc("Where the program will find the runtime library"));

static cl::opt<std::string>
    Dump("gpubounds-dump", cl::cat(Category), cl::value_desc("folder"),
         cl::desc("Write each clean copy and each query of the solver there"));
// LLVM's own -stats works only in a build of LLVM with assertions.
static cl::opt<bool> Stats("gpubounds-stats", cl::cat(Category),
                           cl::desc("Print statistics"));
static cl::list<std::string>
    ForPtxas("gpubounds-ptxas-flag", cl::Hidden, cl::value_desc("flag"),
             cl::desc("A flag that the build gives to ptxas"));

/// clang's driver tells the compiler nothing of them. It is the parent process,
/// or this one.
static std::vector<std::string> ptxasFlagsOfDriver() {
  std::vector<std::string> Flags;
  for (pid_t Process : {getpid(), getppid()})
    if (auto Line = MemoryBuffer::getFileAsStream("/proc/" + Twine(Process) +
                                                  "/cmdline")) {
      StringRef Before;
      for (StringRef Word : split((*Line)->getBuffer(), '\0'))
        if (std::exchange(Before, Word) == "-Xcuda-ptxas")
          Flags.push_back(Word.str());
      if (!Flags.empty())
        break;
    }
  return Flags;
}

bool addsChecks() { return Checks; }

Options Options::fromCommandLine() {
  Options Result;
  Result.Device.Budget = Budget;
  Result.Device.EmbedsSourceLines = SourceLines;
  Result.Host.RuntimePath =
      RuntimePath.empty()
          ? (ownFolder().parent_path() / "libgpubounds-runtime.so").string()
          : RuntimePath;
  Result.Solver.WorkerPath = SolverPath.empty()
                                 ? (ownFolder() / "gpubounds-solver").string()
                                 : SolverPath;
  Result.Solver.TimeoutMs = SolverTimeout;
  Result.Device.DetailsFile = DetailsFile;
  Result.Device.IgnoreList = IgnoreList;
  Result.LogFolder = Log;
  Result.DumpFolder = Dump;
  Result.PrintsStatistics = Stats;
  Result.PtxasFlags = ForPtxas;
  if (Result.PtxasFlags.empty())
    Result.PtxasFlags = ptxasFlagsOfDriver();
  Result.Host.Warnings = Warn;
  Result.FindingsAreErrors = Errors;
  return Result;
}

} // namespace gpubounds
