#include "Tools/Nvcc/Steps.h"
#include "Tools/Nvcc/Installation.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;

namespace gpubounds {

char StepFailed::ID;

Steps::~Steps() {
  if (!Temporary.empty())
    std::ignore = sys::fs::remove_directories(Temporary);
}

Error Steps::run(const Words &Step) const {
  if (Command.IsDryRun || Echoes) {
    raw_ostream &Out = Command.IsDryRun ? outs() : errs();
    for (const std::string &Word : Step) {
      sys::printArg(Out, Word, /*Quote=*/false);
      Out << (&Word == &Step.back() ? "\n" : " ");
    }
  }
  if (int Status = Command.IsDryRun ? 0 : execute(Step))
    return make_error<StepFailed>(Status);
  return Error::success();
}

Expected<std::string> Steps::scratch(StringRef Source, const Twine &Ending) {
  if (!Command.Keeps && Temporary.empty())
    if (std::error_code Problem =
            sys::fs::createUniqueDirectory("gpubounds", Temporary))
      return createStringError("no temporary folder: " + Problem.message());
  std::string Path = (Command.Keeps ? Command.KeepFolder : Temporary.c_str()) +
                     "/" + sys::path::stem(Source).str();
  while (!Taken.insert(Path + Ending.str()).second)
    Path += '_';
  return Path + Ending.str();
}

std::string Steps::output(const Twine &Usual) const {
  std::string Path = Command.Output.empty() ? Usual.str() : Command.Output;
  if (Command.OutputFolder.empty() || !Command.Output.empty())
    return Path;
  return Command.OutputFolder + "/" + Path;
}

} // namespace gpubounds
