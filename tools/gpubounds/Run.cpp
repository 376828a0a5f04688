#include "Commands.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <cstring>
#include <unistd.h>

using namespace llvm;

namespace gpubounds {

int runChecked(StringRef Prefix, ArrayRef<const char *> Command) {
  constexpr int CannotRun = 126, NotFound = 127;
  std::string Preload = (Prefix + "/lib/gpubounds/preload.so").str();
  if (Command.empty())
    return fail(
        BadUsage,
        "no program was given; use gpubounds run -- PROGRAM [ARGUMENT...]");
  if (!sys::fs::exists(Preload))
    return fail(BadUsage, Preload + " is missing; reinstall gpubounds");
  if (Preload.find_first_of(": ") != std::string::npos)
    return fail(BadUsage,
                "the loader cannot preload " + Preload +
                    "; install gpubounds in a path with no space or colon");
  // A sanitizer's runtime must stay first.
  std::string Earlier = sys::Process::GetEnv("LD_PRELOAD").value_or("");
  setenv("LD_PRELOAD",
         (Earlier.empty() ? Preload : Earlier + ":" + Preload).c_str(), 1);
  // These frameworks would otherwise load what they compiled without checks.
  setenv("CUPY_CACHE_IN_MEMORY", "1", 1);
  setenv("USE_PYTORCH_KERNEL_CACHE", "0", 1);

  // Python then declares the arrays in CuPy's pool.
  std::string Startup = (Prefix + "/share/gpubounds/python/startup").str();
  Earlier = sys::Process::GetEnv("PYTHONPATH").value_or("");
  setenv("PYTHONPATH",
         (Earlier.empty() ? Startup : Startup + ":" + Earlier).c_str(), 1);

  std::vector<const char *> Words(Command.begin(), Command.end());
  Words.push_back(nullptr);
  execvp(Words[0], const_cast<char **>(Words.data()));
  int Error = errno;
  return fail(Error == ENOENT ? NotFound : CannotRun,
              Twine("cannot run ") + Words[0] + ": " + std::strerror(Error));
}

} // namespace gpubounds
