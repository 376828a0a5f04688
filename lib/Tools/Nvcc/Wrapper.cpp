#include "Tools/Nvcc/Wrapper.h"
#include "Tools/Nvcc/Build.h"
#include "Tools/Nvcc/RealNvcc.h"

#include "llvm/Support/CommandLine.h"
#include "llvm/Support/Process.h"

using namespace llvm;

namespace gpubounds {

using Goal = NvccCommand::Goal;

constexpr const char *Help =
    R"(usage: gpubounds-nvcc [NVCC FLAGS] [--use-clang [CLANG FLAGS]] FILE...

Builds with nvcc, and adds checks. With --use-clang, or if the toolkit has no nvcc,
it builds with clang and the gpubounds plugin, whose checks are finer.

  make NVCC=gpubounds-nvcc
  gpubounds-nvcc -arch=sm_90 -O2 app.cu -o app
  gpubounds-nvcc --use-clang -gencode arch=compute_90,code=sm_90 -c app.cu

GPUBOUNDS_FLAGS adds flags, GPUBOUNDS_CLANG names clang, and CUDA_PATH the toolkit.
)";

static Expected<NvccCommand> readCommand(ArrayRef<const char *> Given,
                                         bool ActsAsClang) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> All;
  auto AddVariable = [&](StringRef Name) {
    cl::TokenizeGNUCommandLine(sys::Process::GetEnv(Name).value_or(""), Saver,
                               All);
  };
  AddVariable("NVCC_PREPEND_FLAGS");
  append_range(All, Given);
  AddVariable("NVCC_APPEND_FLAGS");
  if (Error Failure = cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine)
                          .expandResponseFiles(All))
    return Failure;
  return readNvccCommand(All, ActsAsClang);
}

/// Makefiles look for the release, and CMake for clang's own line.
static Error printVersion(const Build &B) {
  if (!B.ActsAsClang)
    outs() << "gpubounds-nvcc " GPUBOUNDS_VERSION
              "\nCuda compilation tools, release "
           << B.Cuda.Major << "." << B.Cuda.Minor << ", V" << B.Cuda.Major
           << "." << B.Cuda.Minor << "." << B.Cuda.Build << "\n";
  outs().flush();
  return B.Work.run({B.Tools.Clang, "--version"});
}

static Error makeGoal(const Build &B) {
  const NvccCommand &Command = B.Command;
  if (Command.Wanted == Goal::Version)
    return printVersion(B);
  if (Command.Wanted == Goal::RealGpus || Command.Wanted == Goal::VirtualGpus) {
    for (const std::string &Gpu : B.Cuda.plainGpus())
      outs() << (Command.Wanted == Goal::RealGpus ? "sm_" : "compute_") << Gpu
             << "\n";
    return Error::success();
  }
  bool Links = Command.Wanted == Goal::Program ||
               Command.Wanted == Goal::Archive || Command.OnlyLinksDevice;
  size_t Count =
      count_if(Command.Inputs, [](auto &Input) { return Input.IsFile; });
  // clang answers questions such as -print-search-dirs without a file.
  if (!Count && !(Links && (B.ActsAsClang || !Command.Inputs.empty())))
    return createStringError(
        "no input file was given; see gpubounds-nvcc --help");
  if (Links)
    return link(B);
  if (Count > 1 && !Command.Output.empty())
    return createStringError("-o cannot name the output of several files");
  for (const auto &[Text, IsFile] : Command.Inputs)
    if (Error Failure = IsFile
                            ? compile(B, Text, Command.Wanted, Command.Output)
                            : Error::success())
      return Failure;
  return Error::success();
}

static Error obey(const Installation &Tools, ArrayRef<const char *> Given,
                  bool ActsAsClang) {
  Expected<NvccCommand> Command = readCommand(Given, ActsAsClang);
  if (!Command)
    return Command.takeError();
  if (Command->Wanted == Goal::Help) {
    outs() << Help;
    return Error::success();
  }
  if (!ActsAsClang && !Command->WantsClang && !Tools.nvcc().empty())
    return buildWithNvcc(Tools, *Command, Words(Given.begin(), Given.end()));
  if (!Command->NotForClang.empty())
    return createStringError(Command->NotForClang);
  if (Command->HostCompiler.empty() && !ActsAsClang)
    Command->HostCompiler = sys::Process::GetEnv("NVCC_CCBIN").value_or("");
  Steps Work(*Command, Command->IsVerbose && !ActsAsClang);
  Build B{Tools, *Command, ActsAsClang, {}, {}, {}, Work};
  if (Error Failure = Toolkit::examine(Tools).moveInto(B.Cuda))
    return Failure;
  if (Error Failure =
          HostCompiler::examine(Command->HostCompiler).moveInto(B.Host))
    return Failure;
  if (Error Failure = chooseTargets(*Command, Tools, B.Cuda, ActsAsClang)
                          .moveInto(B.Targets))
    return Failure;
  return makeGoal(B);
}

int runWrapper(const Installation &Tools, ArrayRef<const char *> Given,
               bool ActsAsClang) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> All(Given);
  cl::TokenizeGNUCommandLine(
      sys::Process::GetEnv("GPUBOUNDS_FLAGS").value_or(""), Saver, All);
  int Status = 0;
  handleAllErrors(
      obey(Tools, All, ActsAsClang),
      [&](const StepFailed &Step) { Status = Step.Status; },
      [&](const ErrorInfoBase &Problem) {
        errs() << "gpubounds: error: " << Problem.message() << "\n";
        Status = 1;
      });
  return Status;
}

} // namespace gpubounds
