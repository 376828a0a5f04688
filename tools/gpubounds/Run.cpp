#include "Commands.h"
#include "Format/Tally.h"
#include "Runtime/Options.h"
#include "Support/PlainText.h"
#include "Tools/Nvcc/SampleKernel.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"
#include "llvm/Support/raw_ostream.h"

#include <csignal>
#include <cstring>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

using namespace llvm;

namespace gpubounds {

constexpr int CannotRun = 126, NotFound = 127;

static int cannotRun(const char *Program) {
  int Error = errno;
  return fail(Error == ENOENT ? NotFound : CannotRun,
              Twine("cannot run ") + Program + ": " + std::strerror(Error));
}

/// Each of the program's processes finds it through this one's open file.
static Tally *shareTally() {
  int File = memfd_create("gpubounds", MFD_CLOEXEC | MFD_ALLOW_SEALING);
  if (File < 0 || ftruncate(File, sizeof(Tally)) ||
      fcntl(File, F_ADD_SEALS, F_SEAL_GROW | F_SEAL_SHRINK))
    return nullptr;
  setenv(TallyVariable,
         ("/proc/" + Twine(getpid()) + "/fd/" + Twine(File)).str().c_str(), 1);
  void *Mapped =
      mmap(nullptr, sizeof(Tally), PROT_READ | PROT_WRITE, MAP_SHARED, File, 0);
  return Mapped == MAP_FAILED ? nullptr : static_cast<Tally *>(Mapped);
}

/// Gives the status with which \p Child ends. \p Passed are blocked.
static int passSignalsTo(pid_t Child, const sigset_t &Passed) {
  int Status = 0;
  while (waitpid(Child, &Status, WNOHANG) == 0)
    // What a terminal sends has reached the child already.
    if (siginfo_t Info; sigwaitinfo(&Passed, &Info) > 0 &&
                        Info.si_signo != SIGCHLD && Info.si_code != SI_KERNEL &&
                        Info.si_pid != Child)
      kill(Child, Info.si_signo);
  return Status;
}

static int endLike(int Status) {
  if (WIFEXITED(Status))
    return WEXITSTATUS(Status);
  int Signal = WTERMSIG(Status);
  rlimit NoCore{};
  setrlimit(RLIMIT_CORE, &NoCore);
  signal(Signal, SIG_DFL);
  sigset_t Only;
  sigemptyset(&Only), sigaddset(&Only, Signal);
  sigprocmask(SIG_UNBLOCK, &Only, nullptr);
  raise(Signal);
  return 128 + Signal;
}

/// It outlives the program, which may have many processes and end in any way.
static int supervise(ArrayRef<const char *> Words) {
  sigset_t Passed, Before;
  sigemptyset(&Passed);
  for (int Signal : {SIGCHLD, SIGHUP, SIGINT, SIGQUIT, SIGABRT, SIGALRM,
                     SIGTERM, SIGUSR1, SIGUSR2, SIGWINCH})
    sigaddset(&Passed, Signal);
  sigprocmask(SIG_BLOCK, &Passed, &Before);
  sighandler_t OnChild = signal(SIGCHLD, SIG_DFL);
  Tally *Counts = shareTally();
  int Started[2];
  pid_t Child = Counts && !pipe2(Started, O_CLOEXEC) ? fork() : -1;
  if (Child < 0)
    return cannotRun(Words[0]);
  if (Child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    signal(SIGCHLD, OnChild);
    sigprocmask(SIG_SETMASK, &Before, nullptr);
    execvp(Words[0], const_cast<char **>(Words.data()));
    int Error = errno;
    _exit(write(Started[1], &Error, sizeof Error) < 0);
  }
  close(Started[1]);
  if (int Error = 0; read(Started[0], &Error, sizeof Error) > 0) {
    errno = Error;
    return cannotRun(Words[0]);
  }

  int Status = passSignalsTo(Child, Passed);
  if (isatty(STDERR_FILENO) || !Counts->numChecked() ||
      Counts->count(Ran::Unchecked)) {
    std::string Line = "gpubounds summary: " + printable(Counts->line(), "");
    if (!Counts->total() && !LoadedDriver())
      Line += ", and NVIDIA's driver (libcuda.so.1) was not found";
    // A closed stderr must not change the status.
    signal(SIGPIPE, SIG_IGN);
    dprintf(STDERR_FILENO, "%s\n", Line.c_str());
  }
  return endLike(Status);
}

/// What these frameworks have compiled without gpubounds holds no PTX. So what
/// they compile under it is cached apart.
static void separateCaches() {
  SmallString<128> Shared;
  if (!sys::path::cache_directory(Shared))
    return;
  for (const char *Variable : {"CUPY_CACHE_DIR", "PYTORCH_KERNEL_CACHE_PATH"}) {
    constexpr StringLiteral Own = "/with-ptx";
    std::string Folder =
        sys::Process::GetEnv(Variable).value_or((Shared + "/gpubounds").str());
    if (!StringRef(Folder).ends_with(Own))
      Folder += Own;
    // PyTorch does not make it, and warns if it cannot be made.
    std::ignore = sys::fs::create_directories(Folder);
    setenv(Variable, Folder.c_str(), 1);
  }
}

int runChecked(StringRef Prefix, ArrayRef<const char *> Command) {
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
  // A program may take minutes to reach CUDA, or never do so.
  if (RuntimeOptions::fromEnvironment().Help)
    setenv(OptionsVariable,
           (*sys::Process::GetEnv(OptionsVariable) + ":help=0").c_str(), 1);
  // A sanitizer's runtime must stay first.
  std::string Earlier = sys::Process::GetEnv("LD_PRELOAD").value_or("");
  setenv("LD_PRELOAD",
         (Earlier.empty() ? Preload : Earlier + ":" + Preload).c_str(), 1);
  separateCaches();

  // Python then declares the arrays in CuPy's pool.
  std::string Startup = (Prefix + "/share/gpubounds/python/startup").str();
  Earlier = sys::Process::GetEnv("PYTHONPATH").value_or("");
  setenv("PYTHONPATH",
         (Earlier.empty() ? Startup : Startup + ":" + Earlier).c_str(), 1);

  std::vector<const char *> Words(Command.begin(), Command.end());
  Words.push_back(nullptr);
  return supervise(Words);
}

} // namespace gpubounds
