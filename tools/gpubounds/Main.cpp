#include "Run.h"
#include "Verify/Compile.h"
#include "Verify/Verifier.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace gpubounds;
using namespace llvm;

namespace {

constexpr int Proved = 0, Violated = 1, BadUsage = 2, Undecided = 3;

cl::OptionCategory Category("Options");
cl::SubCommand Verify("verify", "Verify kernels, with no host code and no GPU");
cl::SubCommand
    Run("run",
        "Run a program, and check the kernels that it compiles with NVRTC");
const cl::sub InVerify(Verify);
const cl::cat Listed(Category);

cl::list<std::string> Program(cl::Positional, cl::sub(Run), Listed,
                              cl::desc("-- PROGRAM [ARGUMENT...]"));
cl::list<std::string> Files(cl::Positional, InVerify, Listed,
                            cl::desc("FILE.cu... [-- CLANG FLAGS]"));
cl::list<std::string>
    Launch("launch", InVerify, Listed, cl::value_desc("statements"),
           cl::desc("The launch, such as 'y holds n floats, n > 0, grid is "
                    "(n+255)/256, block is 256'"));
cl::list<std::string> Kernels("kernel", InVerify, Listed,
                              cl::value_desc("name"),
                              cl::desc("Verify only this kernel"));
cl::opt<std::string> Database("p", InVerify, Listed, cl::value_desc("path"),
                              cl::desc("compile_commands.json or its folder; "
                                       "with no FILE, all its CUDA files"));
cl::opt<std::string> Json(
    "json", InVerify, Listed, cl::value_desc("file"),
    cl::desc("Write the results as JSON too; with -, in place of the text"));
cl::opt<std::string> Architecture("arch", InVerify, Listed, cl::init("sm_90"),
                                  cl::value_desc("sm_XX"),
                                  cl::desc("The GPU to compile for (sm_90)"));
cl::opt<std::string> Clang("clang", InVerify, Listed, cl::value_desc("path"),
                           cl::desc("The clang 22 to use"));

Expected<std::vector<SourceFile>> chooseFiles() {
  std::vector<SourceFile> Known, Chosen;
  if (!Database.empty())
    if (Error Failure = readCompileCommands(Database).moveInto(Known))
      return Failure;
  for (const std::string &Path : Files) {
    auto It = find_if(Known, [&](const SourceFile &F) {
      return sys::fs::equivalent(F.Path, Path);
    });
    if (It == Known.end() && !Database.empty())
      return createStringError(Database + " has no CUDA command for " + Path);
    Chosen.push_back(
        {Path, It == Known.end() ? std::vector<std::string>() : It->Flags});
  }
  if (Files.empty() && Known.empty())
    return createStringError(
        "no CUDA file was given; see gpubounds verify --help");
  return Files.empty() ? Known : Chosen;
}

Toolchain findToolchain(StringRef Prefix, ArrayRef<const char *> Flags) {
  Toolchain Tools{
      Clang, (Prefix + "/lib/gpubounds.so").str(), Architecture, {}};
  if (Clang.empty() && sys::fs::can_execute(GPUBOUNDS_CLANG))
    Tools.Clang = GPUBOUNDS_CLANG;
  else if (ErrorOr<std::string> Found = sys::findProgramByName(
               Clang.empty() ? "clang++-22" : Clang.c_str()))
    Tools.Clang = *Found;
  if (std::optional<std::string> Cuda = sys::Process::GetEnv("CUDA_PATH"))
    Tools.Flags.push_back("--cuda-path=" + *Cuda);
  append_range(Tools.Flags, Flags);
  return Tools;
}

Expected<Outcome> verify(StringRef Prefix, ArrayRef<const char *> ClangFlags) {
  Expected<std::vector<SourceFile>> Chosen = chooseFiles();
  if (!Chosen)
    return Chosen.takeError();
  Toolchain Tools = findToolchain(Prefix, ClangFlags);
  Solver Z3({(Prefix + "/lib/gpubounds/gpubounds-solver").str()});
  std::vector<DescriptionLine> Given;
  for (const std::string &Text : Launch)
    Given.push_back({{"--launch", uint32_t(Given.size() + 1), 1}, Text});

  std::vector<KernelResult> Results;
  std::vector<std::string> Unmatched(Kernels.begin(), Kernels.end());
  for (const SourceFile &File : *Chosen) {
    Expected<Descriptor> Described = describeKernels(File, Tools);
    if (!Described)
      return Described.takeError();
    for (auto Both : zip(Described->Kernels, Described->Details)) {
      auto Matches = [&](const std::string &Name) {
        return isNamed(std::get<0>(Both), Name);
      };
      erase_if(Unmatched, Matches);
      if (!Kernels.empty() && none_of(Kernels, Matches))
        continue;
      if (Error Failure =
              verifyKernel(std::get<0>(Both), std::get<1>(Both), Given, Z3)
                  .moveInto(Results.emplace_back()))
        return Failure;
    }
  }
  if (!Unmatched.empty() || Results.empty())
    return createStringError(
        "there is no kernel" +
        (Unmatched.empty() ? "" : " named " + Unmatched[0]) +
        "; a template counts only once it is instantiated");
  if (!Z3.problem().empty())
    errs() << "gpubounds: warning: " << Z3.problem() << "\n";

  if (Json != "-")
    printText(Results, outs());
  if (!Json.empty())
    if (Error Failure = writeToOutput(Json, [&](raw_ostream &Out) {
          printJson(Results, Out);
          return Error::success();
        }))
      return Failure;
  return worstOutcome(Results);
}

} // namespace

int main(int Argc, const char **Argv) {
  ArrayRef<const char *> All(Argv, Argc);
  auto Own = All.take_until([](StringRef Word) { return Word == "--"; });
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter(
      [](raw_ostream &Out) { Out << "gpubounds " GPUBOUNDS_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          Own.size(), Argv, "Finds illegal memory accesses in CUDA kernels\n",
          &errs()))
    return BadUsage;
  if (!Verify && !Run) {
    errs() << "gpubounds: error: expected a command; see gpubounds --help\n";
    return BadUsage;
  }
  std::string Self = sys::fs::getMainExecutable(
      Argv[0], reinterpret_cast<void *>(&chooseFiles));
  StringRef Prefix = sys::path::parent_path(sys::path::parent_path(Self));
  auto Rest = All.drop_front(std::min(Own.size() + 1, All.size()));
  if (Run)
    return runChecked(Prefix, Program.empty() ? Rest : All.drop_front(2));
  Expected<Outcome> Result = verify(Prefix, Rest);
  if (!Result) {
    errs() << "gpubounds: error: " << toString(Result.takeError()) << "\n";
    return BadUsage;
  }
  return *Result == Outcome::Proved     ? Proved
         : *Result == Outcome::Violated ? Violated
                                        : Undecided;
}
