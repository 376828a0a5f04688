#include "Toolchain/Wrapper.h"
#include "Toolchain/NvccFlags.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

#include <list>

using namespace llvm;

namespace gpubounds {
namespace {

constexpr const char *Help =
    R"(usage: gpubounds-nvcc [NVCC FLAGS] [CLANG FLAGS] FILE...

Builds with clang and the gpubounds plugin what nvcc would build.

  make NVCC=gpubounds-nvcc
  gpubounds-nvcc -arch=sm_90 -O2 app.cu -o app
  gpubounds-nvcc --dryrun -gencode arch=compute_90,code=sm_90 -c app.cu

GPUBOUNDS_FLAGS adds flags, GPUBOUNDS_CLANG names clang, and CUDA_PATH the toolkit.
)";

class Wrapper {
public:
  Wrapper(const Installation &Tools, NvccCommand Command, bool ActsAsClang)
      : Tools(Tools), Command(std::move(Command)), ActsAsClang(ActsAsClang) {}

  int run();

private:
  StringRef languageOf(StringRef File) const;
  void addTargets(Words &Flags) const;
  Words compiler(StringRef Language) const;
  int perform(Words Step, StringRef Output) const;
  int compile(const std::string &File, StringRef Output,
              bool IsForLinker) const;
  bool hasRelocatableCode() const;
  int link() const;

  const Installation &Tools;
  NvccCommand Command;
  bool ActsAsClang;
};

/// Empty for what goes to the linker.
StringRef Wrapper::languageOf(StringRef File) const {
  StringRef Extension = sys::path::extension(File);
  if (is_contained({".o", ".a", ".so"}, Extension) || File.contains(".so."))
    return "";
  if (!Command.Language.empty())
    return Command.Language;
  return StringSwitch<StringRef>(Extension)
      .Case(".cu", "cuda")
      .Case(".c", "c")
      .Cases({".cpp", ".cc", ".cxx", ".C"}, "c++")
      .Default("");
}

void Wrapper::addTargets(Words &Flags) const {
  // This is nvcc's default too. CMake tries older ones to get to know clang.
  std::string Oldest = Tools.cudaVersion() >= 13000 ? "sm_75" : "sm_52";
  auto Usable = [&](const std::string &Name) {
    return ActsAsClang && is_contained({"sm_20", "sm_30", "sm_52"}, Name)
               ? Oldest
               : Name;
  };
  for (const std::string &Name : Command.Architectures)
    Flags.push_back("--cuda-gpu-arch=" + Usable(Name));
  for (const std::string &Name : Command.WithPtx)
    if (Name != "native")
      Flags.push_back("--cuda-include-ptx=" + Usable(Name));
  if (Command.Architectures.empty())
    append_range(Flags, Words{"--cuda-gpu-arch=" + Oldest,
                              "--cuda-include-ptx=" + Oldest});
}

Words Wrapper::compiler(StringRef Language) const {
  // The program was written for other compilers' warnings.
  Words Step{Tools.Clang,
             "-Qunused-arguments",
             "-Wno-unknown-warning-option",
             "-Wno-unknown-cuda-version",
             "-Wno-c++11-narrowing",
             "--cuda-path=" + Tools.Cuda};
  if (!ActsAsClang)
    append_range(Step, Words{"-fpass-plugin=" + Tools.plugin(), "-idirafter",
                             Tools.Prefix + "/include"});
  if (Language == "cuda") {
    // nvcc can link only the old driver's relocatable code.
    if (!ActsAsClang)
      Step.emplace_back("--no-offload-new-driver");
    append_range(Step,
                 Words{"-include", Tools.Prefix + "/include/gpubounds/nvcc.h"});
    addTargets(Step);
  }
  copy_if(Command.ClangFlags, std::back_inserter(Step), [&](StringRef Flag) {
    return Language != "c" || !Flag.starts_with("-std=c++");
  });
  // CUDA 13 moved Thrust and CUB to a folder that clang does not search.
  append_range(Step, Words{"-isystem", Tools.Cuda + "/include/cccl"});
  // Named early, /usr/include would hide itself from the C++ library.
  if (Language != "cuda" && Tools.Cuda != "/usr")
    append_range(Step, Words{"-isystem", Tools.Cuda + "/include"});
  // nvcc's -O is for the host alone.
  if (Language == "cuda")
    append_range(Step, Command.IsDebug ? Words{"-Xarch_device", "-O0",
                                               "-Xarch_device", "-g"}
                                       : Words{"-Xarch_device", "-O3"});
  return Step;
}

int Wrapper::perform(Words Step, StringRef Output) const {
  if (!Output.empty())
    append_range(Step, Words{"-o", Output.str()});
  if (!Command.IsDryRun)
    return execute(Step);
  for (const std::string &Word : Step) {
    sys::printArg(outs(), Word, /*Quote=*/false);
    outs() << (&Word == &Step.back() ? "\n" : " ");
  }
  return 0;
}

int Wrapper::compile(const std::string &File, StringRef Output,
                     bool IsForLinker) const {
  StringRef Language = languageOf(File);
  Words Step = compiler(Language);
  if (IsForLinker)
    Step.emplace_back("-c");
  if (!Language.empty())
    append_range(Step, Words{"-x", Language.str()});
  Step.push_back(File);
  return perform(std::move(Step), Output);
}

bool Wrapper::hasRelocatableCode() const {
  return any_of(Command.Inputs, [](const NvccCommand::Item &Input) {
    if (!Input.IsFile || StringRef(Input.Text).contains(".so"))
      return false;
    ErrorOr<std::unique_ptr<MemoryBuffer>> File =
        MemoryBuffer::getFile(Input.Text);
    return File && (*File)->getBuffer().contains("__nv_relfatbin");
  });
}

int Wrapper::link() const {
  bool UsesNvcc =
      !ActsAsClang && (Command.NeedsNvccToLink || hasRelocatableCode());
  Words Step = compiler("c++");
  if (UsesNvcc) {
    Step = {Tools.Cuda + "/bin/nvcc", "-forward-unknown-to-host-compiler",
            "-Xcompiler=-fPIC", "--cudart=" + Command.Cudart};
    append_range(Step, Command.NvccFlags);
  }
  std::list<FileRemover> Objects;
  for (const auto &[Text, IsFile] : Command.Inputs) {
    if (!IsFile || languageOf(Text).empty()) {
      Step.push_back(Text);
      continue;
    }
    SmallString<128> Object;
    if (std::error_code Problem =
            sys::fs::createTemporaryFile("gpubounds", "o", Object)) {
      errs() << "gpubounds: error: a temporary file: " << Problem.message()
             << "\n";
      return 1;
    }
    Objects.emplace_back(Object);
    if (int Status = compile(Text, Object, /*IsForLinker=*/true))
      return Status;
    Step.emplace_back(Object);
  }
  if (!UsesNvcc && !ActsAsClang) {
    append_range(Step, Words{"-L" + Tools.Cuda + "/lib64",
                             "-L" + Tools.Cuda + "/lib64/stubs"});
    if (Command.Cudart != "none")
      Step.emplace_back(Command.Cudart == "static" ? "-lcudart_static"
                                                   : "-lcudart");
    append_range(Step, Words{"-ldl", "-lrt", "-pthread"});
  }
  return perform(std::move(Step), Command.Output);
}

int Wrapper::run() {
  if (Command.WantsHelp) {
    outs() << Help;
    return 0;
  }
  if (Command.WantsVersion) {
    // Makefiles look for the release, and CMake for clang's own line.
    unsigned Version = Tools.cudaVersion();
    if (!ActsAsClang)
      outs() << "gpubounds-nvcc " GPUBOUNDS_VERSION
                "\nCuda compilation tools, release "
             << Version / 1000 << "." << Version % 1000 / 10 << "\n";
    outs().flush();
    return execute(Words{Tools.Clang, "--version"});
  }
  if (Command.Links)
    return link();
  size_t Count =
      count_if(Command.Inputs, [](auto &Input) { return Input.IsFile; });
  if (!Count || (Count > 1 && !Command.Output.empty())) {
    errs() << "gpubounds: error: "
           << (Count ? "-o cannot name the output of several files"
                     : "no input file was given")
           << "\n";
    return 1;
  }
  for (const auto &[Text, IsFile] : Command.Inputs)
    if (int Status = IsFile ? compile(Text, Command.Output, false) : 0)
      return Status;
  return 0;
}

} // namespace

int runWrapper(const Installation &Tools, ArrayRef<const char *> Given,
               bool ActsAsClang) {
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  SmallVector<const char *> All(Given);
  cl::TokenizeGNUCommandLine(
      sys::Process::GetEnv("GPUBOUNDS_FLAGS").value_or(""), Saver, All);
  Error Failure = cl::ExpansionContext(Memory, cl::TokenizeGNUCommandLine)
                      .expandResponseFiles(All);
  NvccCommand Command;
  if (!Failure)
    Failure = readNvccCommand(All).moveInto(Command);
  if (!Failure)
    return Wrapper(Tools, std::move(Command), ActsAsClang).run();
  errs() << "gpubounds: error: " << toString(std::move(Failure)) << "\n";
  return 1;
}

} // namespace gpubounds
