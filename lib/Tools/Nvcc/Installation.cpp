#include "Tools/Nvcc/Installation.h"

#include "llvm/Support/FileUtilities.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gpubounds {

static std::string findClang() {
  std::string Name = sys::Process::GetEnv("GPUBOUNDS_CLANG").value_or("");
  if (Name.empty())
    Name =
        sys::fs::can_execute(GPUBOUNDS_CLANG) ? GPUBOUNDS_CLANG : "clang++-22";
  ErrorOr<std::string> Found = sys::findProgramByName(Name);
  return Found ? *Found : Name;
}

static std::string findCuda() {
  for (const char *Variable : {"CUDA_PATH", "CUDA_HOME"})
    if (std::string Path = sys::Process::GetEnv(Variable).value_or("");
        !Path.empty())
      return Path;
  constexpr const char *Usual = "/usr/local/cuda";
  for (StringRef Path : {GPUBOUNDS_CUDA, Usual})
    if (sys::fs::exists(Path + "/include/cuda.h"))
      return Path.str();
  SmallString<128> Real;
  ErrorOr<std::string> Ptxas = sys::findProgramByName("ptxas");
  return Ptxas && !sys::fs::real_path(*Ptxas, Real)
             ? sys::path::parent_path(sys::path::parent_path(Real)).str()
             : Usual;
}

Installation Installation::find(const char *Argv0) {
  std::string Self =
      sys::fs::getMainExecutable(Argv0, reinterpret_cast<void *>(&findCuda));
  return {sys::path::parent_path(sys::path::parent_path(Self)).str(),
          findClang(), findCuda()};
}

std::string Installation::nvcc() const {
  // Debian's packages keep cicc apart.
  bool HasCompiler =
      sys::fs::can_execute(Cuda + "/nvvm/bin/cicc") ||
      sys::fs::can_execute(Cuda + "/lib/nvidia-cuda-toolkit/bin/cicc");
  std::string Path = Cuda + "/bin/nvcc";
  return HasCompiler && sys::fs::can_execute(Path) ? Path : "";
}

unsigned Installation::cudaVersion() const {
  unsigned Version = 0;
  if (auto Header = MemoryBuffer::getFile(Cuda + "/include/cuda.h"))
    (*Header)
        ->getBuffer()
        .split("#define CUDA_VERSION ")
        .second.consumeInteger(10, Version);
  return Version;
}

int execute(ArrayRef<std::string> Command, std::string *Output,
            unsigned MostSeconds) {
  SmallString<128> Log;
  SmallVector<std::optional<StringRef>, 3> Redirects;
  if (Output && !sys::fs::createTemporaryFile("gpubounds", "log", Log))
    Redirects = {StringRef(), Log, Log};
  FileRemover Remover(Log, !Redirects.empty());
  std::string Problem;
  int Status = sys::ExecuteAndWait(
      Command[0], SmallVector<StringRef>(Command.begin(), Command.end()),
      std::nullopt, Redirects, MostSeconds, 0, &Problem);
  if (Status < 0)
    Problem = "cannot run " + Command[0] + ": " + Problem;
  if (auto Said = MemoryBuffer::getFile(Log); Output)
    *Output = (Said ? (*Said)->getBuffer().str() : "") + Problem;
  else if (Status < 0)
    errs() << "gpubounds: error: " << Problem << "; try gpubounds doctor\n";
  return Status < 0 ? 1 : Status;
}

} // namespace gpubounds
