// Answers one request of the preloaded library, on stdin.
#include "Runtime/Options.h"
#include "Support/Channel.h"
#include "Tools/Nvrtc/Compiler.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/Program.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <unistd.h>

using namespace gpubounds;
using namespace llvm;

static NvrtcToolchain findToolchain(const char *Invoked) {
  std::string Self = sys::fs::getMainExecutable(
      Invoked, reinterpret_cast<void *>(&findToolchain));
  NvrtcToolchain Tools{
      GPUBOUNDS_CLANG, GPUBOUNDS_CUDA,
      sys::path::parent_path(sys::path::parent_path(Self)).str()};
  if (ErrorOr<std::string> Found = sys::findProgramByName("clang++-22");
      Found && !sys::fs::can_execute(Tools.Clang))
    Tools.Clang = *Found;
  for (const std::string &Toolkit :
       {sys::Process::GetEnv("CUDA_PATH").value_or(""), Tools.Cuda,
        std::string("/usr/local/cuda")})
    if (!Toolkit.empty() && sys::fs::exists(Toolkit + "/nvvm/libdevice"))
      return Tools.Cuda = Toolkit, Tools;
  return Tools;
}

int main(int Argc, char **Argv) {
  std::optional<CompileRequest> Request;
  if (Argc == 1 && !isatty(STDIN_FILENO))
    Request = decodeRequest(receiveMessage(STDIN_FILENO, -1).value_or(""));
  if (!Request) {
    errs() << "gpubounds-nvrtc " GPUBOUNDS_VERSION
              "; gpubounds run starts it\n";
    return 2;
  }
  // What suits the program need not suit clang.
  unsetenv("LD_PRELOAD");
  std::signal(SIGCHLD, SIG_DFL);
  RuntimeOptions Options;
  Options.parse(sys::Process::GetEnv("GPUBOUNDS_OPTIONS").value_or(""));
  DiskCache Cache(Options.CacheDir, "kernels", uint64_t(Options.CacheMb) << 20);
  return !sendMessage(
      STDIN_FILENO,
      encode(compileChecked(*Request, findToolchain(Argv[0]), Cache)), -1);
}
