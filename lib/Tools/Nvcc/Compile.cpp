// A CUDA file takes nvcc's steps: clang, ptxas, fatbinary and clang again.
// clang's driver would take them itself, but cannot assemble for another GPU
// than it compiles for, nor for a family.
#include "Tools/Nvcc/Build.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/xxhash.h"

using namespace llvm;

namespace gpubounds {
namespace {

using Goal = NvccCommand::Goal;

class CudaFile {
public:
  CudaFile(const Build &B, const std::string &Source)
      : B(B), Command(B.Command), Source(Source) {}

  /// Whether the flags ask for something that only clang's driver makes.
  bool isForDriver() const;
  Error leaveToDriver(Goal Wanted, const std::string &Output) const;
  Error make(Goal Wanted, const std::string &Output) const;

private:
  bool has(ArrayRef<StringRef> Flags) const;
  bool isUnoptimised() const {
    return Command.IsDebug && !Command.OptimisesDebug;
  }
  Words bothSides() const;
  Words deviceFlags() const;
  Words hostFlags() const;
  Words ptxasFlags() const;
  Error makePtx(const GpuTarget &Target, const std::string &Ptx) const;
  Error assemble(const std::string &Ptx, const std::string &Gpu,
                 const std::string &Cubin) const;
  Error makeCubin(const std::string &Cubin) const;
  Error makeFatBinary(const std::string &FatBinary) const;
  Error makeObject(const std::string &Object) const;
  Error listDependencies(const std::string &Output) const;

  const Build &B;
  const NvccCommand &Command;
  const std::string &Source;
};

bool CudaFile::has(ArrayRef<StringRef> Flags) const {
  return any_of(Command.SharedFlags,
                [&](StringRef Flag) { return is_contained(Flags, Flag); });
}

bool CudaFile::isForDriver() const {
  // CMake leaves relocatable code to clang's linker, which wants it packaged.
  return Command.Wanted == Goal::Text ||
         (B.ActsAsClang && Command.IsRelocatable) ||
         has({"--cuda-device-only", "--cuda-host-only", "--offload-device-only",
              "--offload-host-only", "-emit-llvm", "-###"});
}

Words CudaFile::bothSides() const {
  Words Step = B.clang("cuda"), Numbers;
  for (const GpuTarget &Target : B.Targets)
    if (!is_contained(Numbers, utostr(Target.number())))
      Numbers.push_back(utostr(Target.number()));
  append_range(Step, Words{"-U__CUDA_ARCH_LIST__",
                           "-D__CUDA_ARCH_LIST__=" + join(Numbers, ",")});
  // The sides name static kernels and variables by this.
  SmallString<256> Identity(Source);
  std::ignore = sys::fs::make_absolute(Identity);
  Identity += join(Command.SharedFlags, " ") + Command.Output;
  Step.push_back("-cuid=" + utohexstr(xxh3_64bits(Identity)));
  // clang stops at the PTX of the last toolkit that it knows.
  if (B.Cuda.Major >= 13)
    Step.emplace_back("--cuda-feature=+ptx90");
  if (Command.IsDebug)
    Step.emplace_back("-D__CUDACC_DEBUG__");
  if (Command.IsRelocatable)
    append_range(Step, Words{"-fgpu-rdc", "-D__CUDACC_RDC__"});
  // nvcc can link only the old driver's relocatable code.
  if (!B.ActsAsClang || !isForDriver())
    Step.emplace_back("--no-offload-new-driver");
  return Step;
}

Words CudaFile::deviceFlags() const {
  Words Flags = Command.Device.clangFlags();
  Flags.emplace_back(isUnoptimised() ? "-O0" : "-O3");
  if (isUnoptimised())
    Flags.emplace_back("-g");
  else if (Command.IsDebug || Command.HasLineInfo)
    Flags.emplace_back("-gline-tables-only");
  for (const std::string &Flag : ptxasFlags())
    Flags.push_back("-mllvm=-gpubounds-ptxas-flag=" + Flag);
  return Flags;
}

Words CudaFile::hostFlags() const {
  Words Flags = Command.HostFlags;
  Flags.emplace_back("-mllvm=-gpubounds-register-first");
  bool IsDefault = B.Cuda.Major >= 13;
  if (!Command.IsRelocatable && Command.HasStaticStubs.value_or(IsDefault))
    Flags.emplace_back("-mllvm=-gpubounds-static-stubs");
  if (Command.HidesKernels.value_or(IsDefault))
    Flags.emplace_back("-mllvm=-gpubounds-protected-stubs");
  return Flags;
}

Words CudaFile::ptxasFlags() const {
  Words Flags = Command.Device.ptxasFlags();
  append_range(Flags, Command.PtxasFlags);
  return Flags;
}

Error CudaFile::leaveToDriver(Goal Wanted, const std::string &Output) const {
  Words Step = bothSides();
  // Like nvcc, it preprocesses for the newest GPU alone.
  bool IsOnePass = !B.ActsAsClang && has({"-E"}) && !has({"--cuda-host-only"});
  if (has({"-M", "-MM"}))
    Step.emplace_back("--cuda-host-only");
  else if (IsOnePass)
    Step.emplace_back("--cuda-device-only");
  for (const GpuTarget &Target :
       ArrayRef(B.Targets).take_back(IsOnePass ? 1 : B.Targets.size())) {
    if (Wanted != Goal::Text &&
        (Target.isFamily() || Target.Real != Words{Target.Virtual}))
      return createStringError(
          "clang's driver, which CUDA_SEPARABLE_COMPILATION and clang's own "
          "phase flags need, cannot build compute_" +
          Target.Virtual + " for sm_" + join(Target.Real, " and sm_"));
    Step.push_back("--cuda-gpu-arch=" + Target.clangName());
    if (Target.KeepsPtx)
      Step.push_back("--cuda-include-ptx=" + Target.clangName());
  }
  auto AddFor = [&](StringRef Side, const Words &Flags) {
    for (StringRef Flag : Flags) {
      // The driver takes these only for both sides, where they do no harm.
      if (!Flag.starts_with("-M") && !Flag.starts_with("-Xclang"))
        Step.push_back(Side.str());
      Step.push_back(Flag.str());
    }
  };
  AddFor("-Xarch_host", hostFlags());
  AddFor("-Xarch_device", deviceFlags());
  for (const std::string &Flag : ptxasFlags())
    append_range(Step, Words{"-Xcuda-ptxas", Flag});
  if (Wanted != Goal::Text)
    Step.emplace_back(Wanted == Goal::Ptx ? "-S" : "-c");
  append_range(Step, Words{"-x", "cuda", Source});
  if (!Output.empty())
    append_range(Step, Words{"-o", Output});
  return B.Work.run(Step);
}

/// A family's instructions come from inline PTX, which clang does not read.
static Error retarget(const std::string &From, const GpuTarget &Target,
                      const std::string &To) {
  ErrorOr<std::unique_ptr<MemoryBuffer>> Ptx = MemoryBuffer::getFile(From);
  if (!Ptx)
    return createFileError(From, Ptx.getError());
  std::string Plain = "\n.target " + Target.clangName();
  return writeToOutput(To, [&](raw_ostream &Out) {
    auto [Before, After] = (*Ptx)->getBuffer().split(Plain);
    Out << Before << Plain << 'f' << After;
    return Error::success();
  });
}

Error CudaFile::makePtx(const GpuTarget &Target, const std::string &Ptx) const {
  Words Step = bothSides();
  append_range(Step, deviceFlags());
  Expected<std::string> Plain =
      Target.isFamily() ? B.Work.scratch(Source, ".plain.ptx") : Ptx;
  if (!Plain)
    return Plain.takeError();
  if (Target.isFamily())
    Step.push_back("-D__CUDA_ARCH_FAMILY_SPECIFIC__=" +
                   utostr(Target.number()));
  append_range(Step, Words{"--cuda-gpu-arch=" + Target.clangName(),
                           "--cuda-device-only", "-S", "-x", "cuda", Source,
                           "-o", *Plain});
  if (Error Failure = B.Work.run(Step))
    return Failure;
  return Target.isFamily() && !Command.IsDryRun ? retarget(*Plain, Target, Ptx)
                                                : Error::success();
}

Error CudaFile::assemble(const std::string &Ptx, const std::string &Gpu,
                         const std::string &Cubin) const {
  Words Step{B.Tools.Cuda + "/bin/ptxas", "-m64", "-arch=sm_" + Gpu};
  if (isUnoptimised())
    append_range(Step,
                 Words{"-g", "--dont-merge-basicblocks", "--return-at-end"});
  else if (Command.IsDebug || Command.HasLineInfo)
    Step.emplace_back("-lineinfo");
  if (Command.IsRelocatable)
    Step.emplace_back("-c");
  append_range(Step, ptxasFlags());
  append_range(Step, Words{Ptx, "-o", Cubin});
  return B.Work.run(Step);
}

Error CudaFile::makeCubin(const std::string &Cubin) const {
  Expected<std::string> Ptx = B.Work.scratch(Source, ".ptx");
  if (!Ptx)
    return Ptx.takeError();
  if (Error Failure = makePtx(B.Targets[0], *Ptx))
    return Failure;
  return assemble(*Ptx, B.Targets[0].Real[0], Cubin);
}

Error CudaFile::makeFatBinary(const std::string &FatBinary) const {
  Words Step{B.Tools.Cuda + "/bin/fatbinary", "-64", "--create=" + FatBinary};
  if (isUnoptimised())
    Step.emplace_back("-g");
  for (const GpuTarget &Target : B.Targets) {
    Expected<std::string> Ptx =
        B.Work.scratch(Source, ".compute_" + Target.Virtual + ".ptx");
    if (!Ptx)
      return Ptx.takeError();
    if (Error Failure = makePtx(Target, *Ptx))
      return Failure;
    for (const std::string &Gpu : Target.Real) {
      Expected<std::string> Cubin =
          B.Work.scratch(Source, ".sm_" + Gpu + ".cubin");
      if (!Cubin)
        return Cubin.takeError();
      if (Error Failure = assemble(*Ptx, Gpu, *Cubin))
        return Failure;
      Step.push_back("--image3=kind=elf,sm=" + Gpu + ",file=" + *Cubin);
    }
    if (Target.KeepsPtx)
      Step.push_back("--image3=kind=ptx,sm=" + Target.Virtual +
                     ",file=" + *Ptx);
  }
  return B.Work.run(Step);
}

Error CudaFile::makeObject(const std::string &Object) const {
  Expected<std::string> FatBinary = B.Work.scratch(Source, ".fatbin");
  if (!FatBinary)
    return FatBinary.takeError();
  if (Error Failure = makeFatBinary(*FatBinary))
    return Failure;
  Words Step = bothSides();
  append_range(Step, hostFlags());
  append_range(Step, Words{"--cuda-gpu-arch=" + B.Targets.back().clangName(),
                           "--cuda-host-only", "-Xclang",
                           "-fcuda-include-gpubinary", "-Xclang", *FatBinary,
                           "-c", "-x", "cuda", Source, "-o", Object});
  return B.Work.run(Step);
}

/// For -MD, where no compilation for the host would do it.
Error CudaFile::listDependencies(const std::string &Output) const {
  auto Has = [&](StringRef Start) {
    return any_of(Command.HostFlags,
                  [&](StringRef Flag) { return Flag.starts_with(Start); });
  };
  if (!Has("-MD") && !Has("-MMD"))
    return Error::success();
  Words Step = bothSides();
  append_range(Step, Command.HostFlags);
  SmallString<128> Usual(Output);
  sys::path::replace_extension(Usual, "d");
  if (!Has("-MF"))
    Step.push_back(("-MF" + Usual).str());
  if (!Has("-MT") && !Has("-MQ"))
    Step.push_back("-MQ" + Output);
  append_range(Step, Words{"--cuda-gpu-arch=" + B.Targets.back().clangName(),
                           "--cuda-host-only", "-E", "-x", "cuda", Source, "-o",
                           "/dev/null"});
  return B.Work.run(Step);
}

Error CudaFile::make(Goal Wanted, const std::string &Output) const {
  if (Wanted == Goal::Object)
    return makeObject(Output);
  if (Error Failure = listDependencies(Output))
    return Failure;
  if (Wanted == Goal::FatBinary)
    return makeFatBinary(Output);
  if (B.Targets.size() > 1 ||
      (Wanted == Goal::Cubin && B.Targets[0].Real.size() > 1))
    return createStringError("-ptx and -cubin take one GPU architecture");
  return Wanted == Goal::Ptx ? makePtx(B.Targets[0], Output)
                             : makeCubin(Output);
}

} // namespace

Error compile(const Build &B, const std::string &Source, Goal Wanted,
              std::string Output) {
  StringRef Language = B.Command.languageOf(Source);
  if (Output.empty() && Wanted != Goal::Text)
    Output = B.Work.output(sys::path::stem(Source) +
                           (Wanted == Goal::Ptx         ? ".ptx"
                            : Wanted == Goal::Cubin     ? ".cubin"
                            : Wanted == Goal::FatBinary ? ".fatbin"
                                                        : ".o"));
  if (CudaFile File(B, Source); Language == "cuda")
    return File.isForDriver() ? File.leaveToDriver(Wanted, Output)
                              : File.make(Wanted, Output);
  if (Wanted != Goal::Object && Wanted != Goal::Text)
    return createStringError("-ptx, -cubin and -fatbin take CUDA source, and " +
                             Source + " is none; -x cu says that it is");
  Words Step = B.clang(Language);
  append_range(Step, B.Command.HostFlags);
  if (Wanted == Goal::Object)
    Step.emplace_back("-c");
  if (!Language.empty())
    append_range(Step, Words{"-x", Language.str()});
  Step.push_back(Source);
  if (!Output.empty())
    append_range(Step, Words{"-o", Output});
  return B.Work.run(Step);
}

} // namespace gpubounds
