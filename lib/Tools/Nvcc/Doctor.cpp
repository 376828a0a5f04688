#include "Tools/Nvcc/Doctor.h"
#include "Format/Abi.h"
#include "Solver/Solver.h"
#include "Tools/Nvcc/NvccFlags.h"
#include "Tools/Nvcc/SampleKernel.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Config/llvm-config.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Format.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/WithColor.h"

using namespace llvm;

namespace gpubounds {
namespace {

constexpr const char *Reinstall =
    "install gpubounds again, and keep its folders together";

constexpr const char *Sample =
    R"(__global__ void fill(int *Y) { Y[threadIdx.x] = 1; }
int main() {
  int *Y;
  cudaMalloc(&Y, 4 * sizeof(int));
  fill<<<1, 5>>>(Y);
  return cudaDeviceSynchronize();
}
)";

std::string versionText(unsigned Version) {
  return std::to_string(Version / 1000) + "." +
         std::to_string(Version % 1000 / 10);
}

class Doctor {
public:
  Doctor(const Installation &Tools, raw_ostream &Out)
      : Tools(Tools), Out(Out) {}
  bool run();

private:
  bool say(StringRef State, raw_ostream::Colors Colour, StringRef Part,
           const Twine &Text, const Twine &Fix);
  bool ok(StringRef Part, const Twine &Text) {
    return say("ok", raw_ostream::GREEN, Part, Text, "");
  }
  bool warning(StringRef Part, const Twine &Text, const Twine &Fix) {
    return say("warning", raw_ostream::YELLOW, Part, Text, Fix);
  }
  bool error(StringRef Part, const Twine &Text, const Twine &Fix) {
    IsHealthy = false;
    return say("error", raw_ostream::RED, Part, Text, Fix);
  }
  /// For a part that only some need. Those have named it in \p Variable.
  bool missing(StringRef Variable, StringRef Part, const Twine &Text,
               const Twine &Fix) {
    return sys::Process::GetEnv(Variable)
               ? error(Part, Text, Fix)
               : warning(Part, Text,
                         "gpubounds run does without it; otherwise " + Fix);
  }
  bool write(const std::string &Path, StringRef Text);

  // Each gives whether its part works.
  bool clang();
  bool toolkit();
  bool solver();
  bool runtime();
  bool driver();
  bool plugin(const std::string &Folder);
  bool bareName();
  bool lifter(const std::string &Folder);
  bool python();
  bool gpu(StringRef Whose, const Words &Command);

  const Installation &Tools;
  raw_ostream &Out;
  std::string Architecture = "sm_90";
  int DriverVersion = 0;
  bool IsHealthy = true;
};

bool Doctor::say(StringRef State, raw_ostream::Colors Colour, StringRef Part,
                 const Twine &Text, const Twine &Fix) {
  WithColor(Out, Colour, /*Bold=*/true) << left_justify(State, 8);
  Out << Part << ": " << StringRef(Text.str()).rtrim() << "\n";
  if (!Fix.isTriviallyEmpty())
    Out << "        fix: " << Fix << "\n";
  Out.flush();
  return State == "ok";
}

bool Doctor::clang() {
  std::string Said, Major = std::to_string(LLVM_VERSION_MAJOR);
  bool HasRun = execute(Words{Tools.Clang, "--version"}, &Said) == 0;
  StringRef Line = StringRef(Said).split('\n').first;
  if (HasRun && Line.contains("clang version " + Major + "."))
    return ok("clang", Line + ", at " + Tools.Clang);
  return missing("GPUBOUNDS_CLANG", "clang",
                 HasRun ? Tools.Clang + " is " + Line.str() : Line.str(),
                 "install clang " + Major + " (apt install clang-" + Major +
                     "), or set GPUBOUNDS_CLANG to its clang++");
}

bool Doctor::toolkit() {
  // clang's CUDA wrapper includes a cuRAND header in every program.
  for (const char *File :
       {"include/cuda_runtime.h", "bin/ptxas", "bin/fatbinary",
        "nvvm/libdevice/libdevice.10.bc", "include/curand_mtgp32_kernel.h",
        "lib64/libcudart_static.a"})
    if (!sys::fs::exists(Tools.Cuda + "/" + File))
      return missing("CUDA_PATH", "CUDA", Tools.Cuda + " has no " + File,
                     "install the CUDA toolkit with cuRAND's headers, or set "
                     "CUDA_PATH to its folder");
  return ok("CUDA", versionText(Tools.cudaVersion()) + ", at " + Tools.Cuda);
}

bool Doctor::solver() {
  Solver Z3({Tools.solver()});
  if (Z3.check("(declare-const x Int)(assert (< x x))").Result == Answer::Unsat)
    return ok("solver", Tools.solver());
  return error(
      "solver", Z3.problem().empty() ? "it gives wrong answers" : Z3.problem(),
      Twine("install Z3's library (apt install libz3-4), or ") + Reinstall);
}

bool Doctor::runtime() {
  std::optional<std::string> Chosen = sys::Process::GetEnv("GPUBOUNDS_RUNTIME");
  std::string Path = Chosen.value_or(Tools.runtime());
  void *Library = dlopen(Path.c_str(), RTLD_NOW);
  auto Get = reinterpret_cast<abi::GetRuntime>(
      Library ? dlsym(Library, abi::GetRuntimeSymbol) : nullptr);
  if (Get && Get(abi::Version))
    return ok("runtime", Path);
  return error(
      "runtime", Get ? Path + " is older than this gpubounds" : dlerror(),
      Chosen ? "unset GPUBOUNDS_RUNTIME, or set it to " + Tools.runtime()
             : Reinstall);
}

bool Doctor::driver() {
  constexpr int MajorAttribute = 75, MinorAttribute = 76;
  LoadedDriver Call;
  if (!Call)
    return warning(
        "driver",
        "libcuda.so.1 was not found, so programs build but do not run",
        "install NVIDIA's driver; in a container, pass --gpus all");
  int Major = 0, Minor = 0;
  if (int Status = Call("cuInit", 0))
    return warning(
        "driver", "it finds no GPU to use (CUDA error " + Twine(Status) + ")",
        "see that nvidia-smi lists one, and that CUDA_VISIBLE_DEVICES "
        "does not hide it");
  Call("cuDriverGetVersion", &DriverVersion);
  Call("cuDeviceGetAttribute", &Major, MajorAttribute, 0);
  Call("cuDeviceGetAttribute", &Minor, MinorAttribute, 0);
  Architecture = "sm_" + std::to_string(Major * 10 + Minor);
  return ok("driver", "for CUDA " + versionText(DriverVersion) + ", with an " +
                          Architecture + " GPU");
}

bool Doctor::write(const std::string &Path, StringRef Text) {
  Error Failure = writeToOutput(Path, [&](raw_ostream &File) {
    File << Text;
    return Error::success();
  });
  return !Failure || error("sample", toString(std::move(Failure)),
                           "set TMPDIR to a folder with room");
}

bool Doctor::lifter(const std::string &Folder) {
  std::string Source = Folder + "/overrun.ptx", Said;
  if (!write(Source, SamplePtx))
    return false;
  execute(Words{Tools.Prefix + "/bin/gpubounds", "verify", Source, "--launch",
                "parameter 1 holds 4 ints, grid is 1, block is 5"},
          &Said);
  if (!StringRef(Said).contains("violated: out-of-bounds"))
    return error("lifter", "it misses an overrun in a sample of PTX\n" + Said,
                 Reinstall);
  return ok("lifter", "it finds an overrun in a sample of PTX");
}

bool Doctor::python() {
  constexpr unsigned MostSeconds = 300;
  constexpr const char *Script =
      "import sys; sys.path[0] = sys.argv[1]; from gpubounds "
      "import _doctor; _doctor.main(int(sys.argv[2]))";
  std::string Name =
                  sys::Process::GetEnv("GPUBOUNDS_PYTHON").value_or("python3"),
              Said;
  ErrorOr<std::string> Found = sys::findProgramByName(Name);
  int Status = execute(Words{Found ? *Found : Name, "-Bc", Script,
                             Tools.Prefix + "/share/gpubounds/python",
                             std::to_string(DriverVersion)},
                       &Said, MostSeconds);
  // The packages may print anything in between.
  for (StringRef Line : split(Said, '\n')) {
    json::Value Parsed =
        expectedToOptional(json::parse(Line)).value_or(nullptr);
    const json::Object *Row = Parsed.getAsObject();
    auto Text = [&](StringRef Key) {
      return Row ? Row->getString(Key).value_or("") : "";
    };
    if (!Text("fix").empty())
      warning(Text("part"), Text("text"), Text("fix"));
    else if (Row && Row->getBoolean("absent") == true)
      say("absent", raw_ostream::SAVEDCOLOR, Text("part"), Text("text"), "");
    else if (!Text("part").empty())
      ok(Text("part"), Text("text"));
  }
  return !Status || warning("Python", Name + " fails:\n" + Said,
                            "set GPUBOUNDS_PYTHON to a Python 3.10 or later; "
                            "other programs need none");
}

bool Doctor::plugin(const std::string &Folder) {
  std::string Source = Folder + "/overrun.cu", Said;
  if (!write(Source, Sample))
    return false;
  if (execute(Words{Tools.Prefix + "/bin/gpubounds-nvcc", "--use-clang",
                    "-arch=" + Architecture, Source, "-o", Folder + "/overrun"},
              &Said))
    return error("plugin", "a sample does not build:\n" + Said, Reinstall);
  if (!StringRef(Said).contains("gpubounds: out-of-bounds"))
    return error("plugin",
                 "it gives no warning for a sample's overrun\n" + Said,
                 "mend the solver, and unset GPUBOUNDS_FLAGS");
  return ok("plugin", "it finds a sample's overrun at compile time");
}

bool Doctor::bareName() {
  std::string Said;
  if (!execute(Words{Tools.Clang, "-fpass-plugin=gpubounds.so", "-x", "c++",
                     "-c", "/dev/null", "-o", "/dev/null"},
               &Said))
    return ok("name", "clang finds -fpass-plugin=gpubounds.so");
  return warning("name", "clang does not find the bare name gpubounds.so",
                 "use -fpass-plugin=" + Tools.plugin() + ", add " +
                     Tools.Prefix +
                     "/lib to LD_LIBRARY_PATH, or in /usr/local run ldconfig");
}

bool Doctor::gpu(StringRef Whose, const Words &Command) {
  std::string Said;
  unsetenv("GPUBOUNDS_OPTIONS");
  execute(Command, &Said);
  if (StringRef(Said).contains("gpubounds: out-of-bounds"))
    return ok("GPU", "the overrun in " + Whose + " is reported at run time");
  return error(
      "GPU", "the overrun in " + Whose + " is not reported\n" + Said,
      "see that a plain CUDA program runs, and that the GPU has free memory");
}

bool Doctor::run() {
  bool HasClang = clang(), HasToolkit = toolkit();
  solver();
  bool HasRuntime = runtime(), HasGpu = driver() && HasRuntime;
  SmallString<128> Made;
  if (std::error_code Problem =
          sys::fs::createUniqueDirectory("gpubounds", Made))
    return error("sample", "no temporary folder: " + Problem.message(),
                 "set TMPDIR to a folder with room");
  std::string Folder(Made);
  scope_exit Remove([&] {
    consumeError(errorCodeToError(sys::fs::remove_directories(Folder)));
  });
  bool HasLifter = lifter(Folder),
       HasPlugin = HasClang && HasToolkit && plugin(Folder);
  if (HasPlugin)
    bareName();
  python();
  if (HasGpu && DriverVersion / 1000 < int(Tools.cudaVersion() / 1000))
    warning(
        "CUDA",
        "the toolkit is newer than the driver, so what it builds does not run",
        "update the driver, or set CUDA_PATH to an older toolkit; gpubounds "
        "run works as it is");
  else if (HasGpu && HasPlugin)
    gpu("the plugin's sample", {Folder + "/overrun"});
  std::string Self = Tools.Prefix + "/bin/gpubounds";
  if (HasGpu && HasLifter)
    gpu("the sample of PTX",
        {Self, "run", "--", Self, "doctor", "--launch-sample"});
  return IsHealthy;
}

} // namespace

bool examine(const Installation &Tools, raw_ostream &Out) {
  return Doctor(Tools, Out).run();
}

} // namespace gpubounds
