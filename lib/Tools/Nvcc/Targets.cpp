#include "Tools/Nvcc/Targets.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpubounds {

using Code = NvccCommand::Code;

static unsigned numberOf(StringRef Gpu) {
  unsigned Number = 0;
  Gpu.consumeInteger(10, Number);
  return Number;
}

static bool isOlder(StringRef A, StringRef B) {
  return std::pair(numberOf(A), A) < std::pair(numberOf(B), B);
}

std::string GpuTarget::clangName() const {
  return "sm_" + StringRef(Virtual).rtrim('f').str();
}

unsigned GpuTarget::number() const { return 10 * numberOf(Virtual); }

/// Each GPU that \p Text names as sm_NN, oldest first.
static Words gpusIn(StringRef Text) {
  Words Gpus;
  for (StringRef After : drop_begin(split(Text, "sm_")))
    if (StringRef Gpu = After.take_while(isAlnum);
        numberOf(Gpu) && !is_contained(Gpus, Gpu))
      Gpus.push_back(Gpu.str());
  sort(Gpus, isOlder);
  return Gpus;
}

Expected<Toolkit> Toolkit::examine(const Installation &Tools) {
  std::string Ptxas = Tools.Cuda + "/bin/ptxas", Version, Help;
  Toolkit Found;
  if (!execute(Words{Ptxas, "--version"}, &Version) &&
      !execute(Words{Ptxas, "--help"}, &Help))
    Found.Gpus = gpusIn(StringRef(Help)
                            .split("\n--gpu-name")
                            .second.split("Allowed values")
                            .second.split("Default value")
                            .first);
  StringRef Numbers = StringRef(Version).split(", V").second;
  for (unsigned *Part : {&Found.Major, &Found.Minor, &Found.Build}) {
    Numbers.consumeInteger(10, *Part);
    Numbers.consume_front(".");
  }
  if (Found.Gpus.empty() || !Found.Major)
    return createStringError(Ptxas + " does not run; set CUDA_PATH to the CUDA "
                                     "toolkit, or try gpubounds doctor");
  return Found;
}

Words Toolkit::plainGpus() const {
  Words Plain;
  copy_if(Gpus, std::back_inserter(Plain),
          [](StringRef Gpu) { return isDigit(Gpu.back()); });
  return Plain;
}

/// What -arch stands for when no -code goes with it.
static std::vector<Code> expand(StringRef Architecture,
                                const Installation &Tools, const Toolkit &Cuda,
                                const std::string &Default) {
  std::vector<Code> Codes;
  auto Add = [&](StringRef Kind, const std::string &Gpu) {
    Codes.push_back({"compute_" + Gpu, Kind.str() + Gpu});
  };
  if (Architecture == "native") {
    SmallString<128> Query;
    std::ignore = sys::fs::real_path(Tools.Clang, Query);
    sys::path::remove_filename(Query);
    std::string Said;
    execute(Words{(Query + "/nvptx-arch").str()}, &Said);
    for (const std::string &Gpu : gpusIn(Said))
      Add("sm_", Gpu);
    if (!Codes.empty())
      return Codes;
    errs() << "gpubounds: warning: -arch=native finds no GPU; like nvcc, it "
              "builds for sm_"
           << Default << "\n";
    return expand("sm_" + Default, Tools, Cuda, Default);
  }
  if (Architecture == "all" || Architecture == "all-major") {
    std::string Newest;
    for (const std::string &Gpu : Cuda.plainGpus()) {
      bool IsMajor = Gpu.back() == '0';
      if (IsMajor || Codes.empty() || Architecture == "all")
        Add("sm_", Gpu);
      Newest = IsMajor ? Gpu : Newest;
    }
    Add("compute_", Newest);
    return Codes;
  }
  Codes.push_back({Architecture.str(), Architecture.str()});
  Add("compute_", Architecture.split('_').second.str());
  return Codes;
}

Expected<std::vector<GpuTarget>> chooseTargets(const NvccCommand &Command,
                                               const Installation &Tools,
                                               const Toolkit &Cuda,
                                               bool ActsAsClang) {
  std::string Default = Cuda.Major >= 13 ? "75" : "52";
  std::vector<Code> Codes = Command.Codes;
  if (!Command.Architecture.empty())
    append_range(Codes, expand(Command.Architecture, Tools, Cuda, Default));
  if (Codes.empty())
    Codes = expand("sm_" + Default, Tools, Cuda, Default);

  std::vector<GpuTarget> Targets;
  auto IsAssembled = [&](const std::string &Gpu) {
    return any_of(Targets,
                  [&](GpuTarget &T) { return is_contained(T.Real, Gpu); });
  };
  for (const Code &Asked : Codes) {
    Words Gpus;
    for (StringRef Name : {Asked.To, Asked.From}) {
      auto [Kind, Gpu] = Name.split('_');
      if (ActsAsClang && is_contained({"20", "30", "52"}, Gpu))
        Gpu = Default;
      if (!is_contained({"sm", "compute", "lto"}, Kind) ||
          !is_contained(Cuda.Gpus, Gpu))
        return createStringError("CUDA " + Twine(Cuda.Major) + "." +
                                 Twine(Cuda.Minor) +
                                 " has no GPU architecture " + Name +
                                 "; it has sm_" + join(Cuda.Gpus, ", sm_"));
      Gpus.push_back(Gpu.str());
    }
    const std::string &Real = Gpus[0], &Virtual = Gpus[1];
    if (numberOf(Real) < numberOf(Virtual))
      return createStringError("code for " + Asked.From +
                               " cannot run on the older " + Asked.To);
    auto Target =
        find_if(Targets, [&](GpuTarget &T) { return T.Virtual == Virtual; });
    if (Target == Targets.end())
      Target = Targets.insert(Target, {Virtual});
    if (StringRef(Asked.To).starts_with("compute_"))
      Target->KeepsPtx = true;
    else if (!is_contained(Target->Real, Real))
      Target->Real.push_back(Real);
  }
  // The host's compilation reads the kernels' descriptions from machine code.
  for (GpuTarget &Target : Targets)
    if (Target.Real.empty() && !IsAssembled(Target.Virtual))
      Target.Real.push_back(Target.Virtual);
  sort(Targets, [](const GpuTarget &A, const GpuTarget &B) {
    return isOlder(A.Virtual, B.Virtual);
  });
  return Targets;
}

} // namespace gpubounds
