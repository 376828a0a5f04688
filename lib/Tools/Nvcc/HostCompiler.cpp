#include "Tools/Nvcc/HostCompiler.h"
#include "Tools/Nvcc/Installation.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/Triple.h"

using namespace llvm;

namespace gpubounds {

static void readCompilation(ArrayRef<const char *> Step, HostCompiler &Into) {
  while (!Step.empty()) {
    StringRef Word = Step.consume_front();
    for (StringRef Flag : {"-I", "-D", "-isystem"})
      if (Word.starts_with(Flag))
        Into.Flags.push_back(
            Word.str() + (Word == Flag && !Step.empty() ? Step.front() : ""));
  }
  // clang defines it for C++ too, and C must not get it.
  erase(Into.Flags, "-D_GNU_SOURCE");
}

static void readLink(ArrayRef<const char *> Step, HostCompiler &Into) {
  while (!Step.empty()) {
    StringRef Word = Step.consume_front();
    if (sys::path::filename(Word).starts_with("crtbegin"))
      Into.Flags.push_back("--gcc-install-dir=" +
                           sys::path::parent_path(Word).str());
    else if (Word == "-rpath" && !Step.empty())
      Into.Libraries.push_back(std::string("-Wl,-rpath,") + Step.front());
    else if (Word.starts_with("-rpath="))
      Into.Libraries.push_back("-Wl," + Word.str());
    else if (Word.starts_with("-L") ||
             (Word.starts_with("-l") && !Word.starts_with("-lgcc") &&
              !is_contained({"-lc", "-lm", "-lstdc++"}, Word)))
      Into.Libraries.push_back(Word.str());
  }
}

Expected<HostCompiler> HostCompiler::examine(StringRef Name) {
  HostCompiler Found;
  if (Name.empty())
    return Found;
  ErrorOr<std::string> Path = sys::findProgramByName(
      sys::fs::is_directory(Name) ? (Name + "/g++").str() : Name.str());
  std::string Plan;
  if (!Path || execute(Words{*Path, "-###", "-x", "c++", "/dev/null"}, &Plan))
    return createStringError("-ccbin " + Name +
                             " is not a g++ or a clang++ that runs");
  Found.Path = *Path;
  BumpPtrAllocator Memory;
  StringSaver Saver(Memory);
  for (StringRef Line : split(Plan, '\n')) {
    if (Line.consume_front("Target: ") &&
        Triple(Line).getArch() != Triple(sys::getProcessTriple()).getArch())
      return createStringError("-ccbin " + Name + " builds for " + Line +
                               ", and gpubounds does not cross-compile");
    SmallVector<const char *> Step;
    if (Line.starts_with(" "))
      cl::TokenizeGNUCommandLine(Line, Saver, Step);
    if (is_contained(Step, StringRef("/dev/null")))
      readCompilation(Step, Found);
    else if (Line.contains("crtn.o"))
      readLink(Step, Found);
  }
  return Found;
}

} // namespace gpubounds
