// clang links host code, and nvcc links relocatable device code before that.
#include "Tools/Nvcc/Build.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gpubounds {

using Goal = NvccCommand::Goal;
using Items = std::vector<NvccCommand::Item>;

/// The inputs, with an object in place of each source.
static Expected<Items> compileSources(const Build &B) {
  Items Inputs = B.Command.Inputs;
  for (auto &[Text, IsFile] : Inputs) {
    if (!IsFile || B.Command.languageOf(Text).empty())
      continue;
    Expected<std::string> Object = B.Work.scratch(Text, ".o");
    if (!Object)
      return Object.takeError();
    if (Error Failure = compile(B, Text, Goal::Object, *Object))
      return Failure;
    Text = *Object;
  }
  return Inputs;
}

static bool isSharedLibrary(StringRef Path) {
  return Path.ends_with(".so") || Path.contains(".so.");
}

/// With \p OnlyNvccs, code that the plugin has seen does not count.
static bool hasRelocatableCode(const Items &Inputs, bool OnlyNvccs = false) {
  Words Files;
  for (const auto &[Text, IsFile] : Inputs) {
    StringRef Library = Text;
    if (IsFile && !isSharedLibrary(Text))
      Files.push_back(Text);
    else if (Library.consume_front("-l") && Library != "cudadevrt")
      for (const NvccCommand::Item &Other : Inputs)
        if (StringRef Folder = Other.Text;
            Folder.consume_front("-L") &&
            !sys::fs::exists(Folder + "/lib" + Library + ".so"))
          Files.push_back((Folder + "/lib" + Library + ".a").str());
  }
  return any_of(Files, [&](const std::string &Path) {
    ErrorOr<std::unique_ptr<MemoryBuffer>> File = MemoryBuffer::getFile(Path);
    return File && (*File)->getBuffer().contains("__nv_relfatbin") &&
           !(OnlyNvccs && (*File)->getBuffer().contains("__gpubounds"));
  });
}

static Error linkDevice(const Build &B, const Items &Inputs, Goal Wanted,
                        const std::string &Output) {
  Words Step{B.Tools.Cuda + "/bin/nvcc", "-dlink", "-Xcompiler=-fPIC"};
  if (Wanted == Goal::Cubin || Wanted == Goal::FatBinary)
    Step.emplace_back(Wanted == Goal::Cubin ? "-cubin" : "-fatbin");
  for (const GpuTarget &Target : B.Targets)
    for (const std::string &Gpu : Target.Real)
      Step.push_back("-gencode=arch=compute_" + Target.Virtual + ",code=sm_" +
                     Gpu);
  if (!B.Host.Path.empty())
    Step.push_back("-ccbin=" + B.Host.Path);
  // clang's objects hold machine code, and leave nothing to optimise.
  if (B.Command.UsesLto && hasRelocatableCode(Inputs, /*OnlyNvccs=*/true))
    Step.emplace_back("-dlto");
  if (!B.Command.UsesCudadevrt)
    Step.emplace_back("-cudadevrt=none");
  for (const std::string &Flag : B.Command.NvlinkFlags)
    Step.push_back("-Xnvlink=" + Flag);
  for (const auto &[Text, IsFile] : Inputs)
    if (StringRef Word = Text;
        IsFile ? !isSharedLibrary(Word)
               : Word.starts_with("-l") || Word.starts_with("-L"))
      Step.push_back(Text);
  append_range(Step, Words{"-o", Output});
  return B.Work.run(Step);
}

static Error archive(const Build &B, const Items &Inputs) {
  ErrorOr<std::string> Archiver = sys::findProgramByName(B.Command.Archiver);
  Words Step{Archiver ? *Archiver : B.Command.Archiver, "cr"};
  append_range(Step, B.Command.ArchiverFlags);
  Step.push_back(B.Work.output("a.a"));
  // ar would keep the members of an earlier build.
  if (!B.Command.IsDryRun)
    std::ignore = sys::fs::remove(Step.back());
  for (const auto &[Text, IsFile] : Inputs)
    if (IsFile)
      Step.push_back(Text);
  return B.Work.run(Step);
}

static Words cudaLibraries(const Build &B) {
  std::string Folder = B.Tools.Cuda + "/lib64";
  Words Flags{"-L" + Folder, "-L" + Folder + "/stubs"};
  if (B.Command.LinksPartly)
    return Flags;
  if (B.Command.UsesCudadevrt && sys::fs::exists(Folder + "/libcudadevrt.a"))
    Flags.emplace_back("-lcudadevrt");
  if (B.Command.Cudart != "none")
    Flags.emplace_back(B.Command.Cudart == "static" ? "-lcudart_static"
                                                    : "-lcudart");
  append_range(Flags, Words{"-ldl", "-lrt", "-pthread"});
  return Flags;
}

static Error linkHost(const Build &B, const Items &Inputs,
                      const std::string &Output) {
  Words Step = B.clang("c++");
  append_range(Step, B.Command.HostFlags);
  if (B.Command.LinksPartly)
    append_range(Step, Words{"-r", "-nostdlib"});
  if (B.ActsAsClang && B.Command.IsRelocatable)
    Step.emplace_back("-fgpu-rdc");
  // As with nvcc, the order of the libraries does not matter.
  if (!B.ActsAsClang)
    Step.emplace_back("-Wl,--start-group");
  for (const NvccCommand::Item &Input : Inputs)
    Step.push_back(Input.Text);
  if (!B.ActsAsClang) {
    append_range(Step, cudaLibraries(B));
    Step.emplace_back("-Wl,--end-group");
  }
  if (!B.Command.LinksPartly)
    append_range(Step, B.Host.Libraries);
  append_range(Step, Words{"-o", Output});
  return B.Work.run(Step);
}

Error link(const Build &B) {
  const NvccCommand &Command = B.Command;
  Expected<Items> Inputs = compileSources(B);
  if (!Inputs)
    return Inputs.takeError();
  if (Command.OnlyLinksDevice)
    return linkDevice(
        B, *Inputs, Command.Wanted,
        B.Work.output(Command.Wanted == Goal::Cubin       ? "a_dlink.cubin"
                      : Command.Wanted == Goal::FatBinary ? "a_dlink.fatbin"
                                                          : "a_dlink.o"));
  if (Command.Wanted == Goal::Archive)
    return archive(B, *Inputs);
  if (!B.ActsAsClang && !Command.SkipsDeviceLink &&
      (Command.IsRelocatable || hasRelocatableCode(*Inputs))) {
    Expected<std::string> Linked = B.Work.scratch("a_dlink", ".o");
    if (!Linked)
      return Linked.takeError();
    if (Error Failure = linkDevice(B, *Inputs, Goal::Object, *Linked))
      return Failure;
    Inputs->insert(Inputs->begin(), {*Linked, true});
  }
  std::string Program = B.Work.output("a.out");
  if (Error Failure = linkHost(B, *Inputs, Program); Failure || !Command.Runs)
    return Failure;
  Words Step{Program};
  append_range(Step, Command.RunArguments);
  return B.Work.run(Step);
}

} // namespace gpubounds
