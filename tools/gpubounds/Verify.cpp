#include "Commands.h"
#include "Tools/Verify/Compile.h"
#include "Tools/Verify/Lift.h"
#include "Tools/Verify/UnusedDescriptions.h"
#include "Tools/Verify/Verifier.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Demangle/Demangle.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gpubounds {
namespace {

const cl::sub InVerify(VerifyCommand);
const cl::cat Listed(Category);

cl::list<std::string>
    Files(cl::Positional, InVerify, Listed,
          cl::desc("FILE... (CUDA, PTX or binaries) [-- CLANG FLAGS]"));
cl::list<std::string>
    Launch("launch", InVerify, Listed, cl::value_desc("statements"),
           cl::desc("The launch, such as 'y holds n floats, n > 0, grid is "
                    "(n+255)/256, block is 256'"));
cl::list<std::string> Kernels("kernel", InVerify, Listed,
                              cl::value_desc("name"),
                              cl::desc("Verify only this kernel"));
cl::list<std::string> Parameters(
    "parameters", InVerify, Listed, cl::CommaSeparated, cl::value_desc("names"),
    cl::desc(
        "Names for the parameters of a kernel in PTX or a binary, in order"));
cl::opt<std::string> Database("p", InVerify, Listed, cl::value_desc("path"),
                              cl::desc("compile_commands.json or its folder; "
                                       "with no FILE, all its CUDA files"));
cl::opt<std::string> Json(
    "json", InVerify, Listed, cl::value_desc("file"),
    cl::desc("Write the results as JSON too; with -, in place of the text"));
cl::opt<std::string>
    Architecture("arch", InVerify, Listed, cl::init("sm_90"),
                 cl::value_desc("sm_XX"),
                 cl::desc("The GPU to compile or choose code for (sm_90)"));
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
    if (sys::fs::is_directory(Path))
      return createStringError(
          Path +
          " is a folder; give its files, or its compile_commands.json by -p");
    auto It = find_if(Known, [&](const SourceFile &F) {
      return sys::fs::equivalent(F.Path, Path);
    });
    if (It == Known.end() && !Database.empty() && !isBuiltCode(Path))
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

/// Gathers the results of the chosen kernels, file by file.
class Verification {
public:
  Verification(const Installation &Found, ArrayRef<const char *> ClangFlags)
      : Tools(findToolchain(Found, ClangFlags)), Lifter(Found.lifter()),
        Z3({Found.solver()}), Unmatched(Kernels.begin(), Kernels.end()),
        Unused(Kernels) {}

  Expected<std::vector<KernelResult>> run(ArrayRef<SourceFile> Chosen);

private:
  bool choose(const Kernel &K);
  Error addSource(const SourceFile &File);
  Error addBuilt(const std::string &Path);

  Toolchain Tools;
  std::string Lifter, Step;
  Solver Z3;
  std::vector<std::string> Unmatched, PassedOver;
  UnusedDescriptions Unused;
  std::vector<KernelResult> Results;
  bool HasSource = false;
};

void warn(const Twine &Text) {
  showProgress("");
  errs() << "gpubounds: warning: " << Text << "\n";
}

std::string someOf(ArrayRef<std::string> Names) {
  constexpr size_t Most = 5;
  return join(Names.take_front(Most), " and ") +
         (Names.size() > Most ? " and " + utostr(Names.size() - Most) + " more"
                              : "");
}

bool Verification::choose(const Kernel &K) {
  auto Matches = [&](const std::string &Name) { return isNamed(K, Name); };
  erase_if(Unmatched, Matches);
  if (!Kernels.empty() && none_of(Kernels, Matches)) {
    PassedOver.push_back(K.Name);
    return false;
  }
  showProgress(Step + "verifying " + K.Name);
  return true;
}

Error Verification::addSource(const SourceFile &File) {
  if (!Parameters.empty())
    return createStringError("--parameters is for PTX and binaries, but " +
                             File.Path + " is source");
  HasSource = true;
  showProgress(Step + "compiling " + File.Path);
  Expected<CompiledFile> Compiled = compile(File, Tools);
  if (!Compiled)
    return Compiled.takeError();
  const Descriptor &Described = Compiled->Described;
  Unused.add(*Compiled);
  // No error, since a program's files are often given all together.
  if (Described.Kernels.empty() && Files.size() > 1)
    warn(File.Path + " has no kernel");
  for (auto [K, Details] : zip(Described.Kernels, Described.Details))
    if (choose(K))
      if (Error Failure =
              verifyKernel(K, Details, Compiled->Comments, Launch, Z3)
                  .moveInto(Results.emplace_back()))
        return Failure;
  return Error::success();
}

Error Verification::addBuilt(const std::string &Path) {
  bool HasChosenGpu = Architecture.getNumOccurrences();
  Expected<BuiltFile> File = readBuiltCode(Path, Architecture, HasChosenGpu);
  if (!File)
    return File.takeError();
  if (File->Modules.empty() && Files.size() == 1)
    return createStringError(Path + " holds no GPU kernel");
  if (File->Modules.empty())
    warn(Path + " has no kernel");
  if (!File->PassedOver.empty() && !HasChosenGpu)
    warn(Path + " also has code for " + join(File->PassedOver, ", ") +
         ", which is verified only with --arch");
  std::vector<std::string> Names;
  for (StringRef Name : Parameters)
    Names.push_back(Name.trim().str());
  for (const BuiltModule &Module : File->Modules)
    for (const std::string &Symbol : Module.Kernels) {
      Kernel Named{Symbol, demangle(Symbol)};
      if (!choose(Named))
        continue;
      Expected<LiftedKernel> K = lift(*File, Module, Symbol, Names, Lifter);
      // Not undecided, which --allow-undecided would let pass.
      if (!K)
        return createStringError(
            Path + ": kernel " + Named.Name +
            " cannot be verified: " + toString(K.takeError()));
      if (Error Failure =
              verifyKernel(K->Described, K->Details, {}, Launch, Z3, &K->Facts)
                  .moveInto(Results.emplace_back()))
        return Failure;
    }
  return Error::success();
}

Expected<std::vector<KernelResult>>
Verification::run(ArrayRef<SourceFile> Chosen) {
  for (auto [Index, File] : enumerate(Chosen)) {
    Step = "[" + utostr(Index + 1) + "/" + utostr(Chosen.size()) + "] ";
    scope_exit Clear([] { showProgress(""); });
    if (Error Failure =
            isBuiltCode(File.Path) ? addBuilt(File.Path) : addSource(File))
      return Failure;
  }
  if (Error Failure = Unused.check())
    return Failure;
  if (!Unmatched.empty() || Results.empty())
    return createStringError(
        "there is no kernel" +
        (Unmatched.empty() ? "" : " named " + Unmatched[0]) +
        (PassedOver.empty() ? "" : ", but there is " + someOf(PassedOver)) +
        (HasSource ? "; a template counts only once it is instantiated" : ""));
  if (all_of(Results, [](const KernelResult &K) { return K.Accesses.empty(); }))
    return createStringError(
        "there is nothing to verify, as no kernel accesses memory");
  if (!Z3.problem().empty())
    warn(Z3.problem());
  return std::move(Results);
}

Expected<Outcome> verifyAll(const Installation &Found,
                            ArrayRef<const char *> ClangFlags) {
  Expected<std::vector<SourceFile>> Chosen = chooseFiles();
  if (!Chosen)
    return Chosen.takeError();
  std::vector<KernelResult> Results;
  if (Error Failure =
          Verification(Found, ClangFlags).run(*Chosen).moveInto(Results))
    return Failure;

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
