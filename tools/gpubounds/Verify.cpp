#include "Commands.h"
#include "Tools/Verify/Compile.h"
#include "Tools/Verify/UnusedDescriptions.h"
#include "Tools/Verify/Verifier.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gpubounds {
namespace {

const cl::sub InVerify(VerifyCommand);
const cl::cat Listed(Category);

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
cl::opt<bool> AllowUndecided("allow-undecided", InVerify, Listed,
                             cl::desc("Fail only if an access is violated"));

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

Toolchain findToolchain(const Installation &Found,
                        ArrayRef<const char *> Flags) {
  Toolchain Tools{Found.Clang,
                  Found.plugin(),
                  Architecture,
                  {"--cuda-path=" + Found.Cuda, "-isystem",
                   Found.Cuda + "/include/cccl", "-idirafter",
                   Found.Prefix + "/include", "-include",
                   Found.Prefix + "/include/gpubounds/nvcc.h",
                   // No code is made, so nothing is lost with a keyword.
                   "-D__gpubounds_keyword(...)="}};
  if (!Clang.empty()) {
    ErrorOr<std::string> Named = sys::findProgramByName(Clang);
    Tools.Clang = Named ? *Named : std::string(Clang);
  }
  append_range(Tools.Flags, Flags);
  return Tools;
}

/// One line of a terminal, which each step replaces.
void showProgress(const Twine &Text) {
  if (!errs().is_displayed())
    return;
  unsigned Columns = sys::Process::StandardErrColumns();
  errs() << "\r\033[K" << Text.str().substr(0, (Columns ? Columns : 80) - 1)
         << "\r";
}

Expected<Outcome> verifyAll(const Installation &Found,
                            ArrayRef<const char *> ClangFlags) {
  Expected<std::vector<SourceFile>> Chosen = chooseFiles();
  if (!Chosen)
    return Chosen.takeError();
  Toolchain Tools = findToolchain(Found, ClangFlags);
  Solver Z3({Found.solver()});

  std::vector<KernelResult> Results;
  std::vector<std::string> Unmatched(Kernels.begin(), Kernels.end());
  UnusedDescriptions Unused(Kernels);
  for (const SourceFile &File : *Chosen) {
    std::string Step = "[" + std::to_string(&File - Chosen->data() + 1) + "/" +
                       std::to_string(Chosen->size()) + "] ";
    scope_exit Clear([] { showProgress(""); });
    showProgress(Step + "compiling " + File.Path);
    Expected<CompiledFile> Compiled = compile(File, Tools);
    if (!Compiled)
      return Compiled.takeError();
    const Descriptor &Described = Compiled->Described;
    Unused.add(*Compiled);
    // No error, since a program's files are often given all together.
    if (Described.Kernels.empty() && Files.size() > 1)
      errs() << "gpubounds: warning: " << File.Path << " has no kernel\n";
    for (auto Both : zip(Described.Kernels, Described.Details)) {
      auto Matches = [&](const std::string &Name) {
        return isNamed(std::get<0>(Both), Name);
      };
      erase_if(Unmatched, Matches);
      if (!Kernels.empty() && none_of(Kernels, Matches))
        continue;
      showProgress(Step + "verifying " + std::get<0>(Both).Name);
      if (Error Failure = verifyKernel(std::get<0>(Both), std::get<1>(Both),
                                       Compiled->Comments, Launch, Z3)
                              .moveInto(Results.emplace_back()))
        return Failure;
    }
  }
  if (Error Failure = Unused.check())
    return Failure;
  if (!Unmatched.empty() || Results.empty())
    return createStringError(
        "there is no kernel" +
        (Unmatched.empty() ? "" : " named " + Unmatched[0]) +
        "; a template counts only once it is instantiated");
  if (all_of(Results, [](const KernelResult &K) { return K.Accesses.empty(); }))
    return createStringError(
        "there is nothing to verify, as no kernel accesses memory");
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

int verify(const Installation &Tools, ArrayRef<const char *> ClangFlags) {
  constexpr int Proved = 0, Violated = 1, Undecided = 3;
  Expected<Outcome> Result = verifyAll(Tools, ClangFlags);
  if (!Result) {
    handleAllErrors(Result.takeError(), [](const ErrorInfoBase &Problem) {
      fail(BadUsage, Problem.message());
    });
    return BadUsage;
  }
  return *Result == Outcome::Violated                   ? Violated
         : *Result == Outcome::Proved || AllowUndecided ? Proved
                                                        : Undecided;
}

} // namespace gpubounds
