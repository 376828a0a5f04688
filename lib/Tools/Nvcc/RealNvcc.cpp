#include "Tools/Nvcc/RealNvcc.h"
#include "Tools/Nvcc/Steps.h"

#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;

namespace gpubounds {
namespace {

using Goal = NvccCommand::Goal;
using Piece = NvccCommand::Piece;

class NvccBuild {
public:
  NvccBuild(const Installation &Tools, const NvccCommand &Command)
      : Tools(Tools), Command(Command), Work(Command, /*Echoes=*/false) {}
  Error run(const Words &Given);

private:
  bool isSource(const Piece &P) const;
  Error nvcc(Words Arguments) const;
  void addChecks(const std::string &Object) const;
  Error compileAndLink();

  const Installation &Tools;
  const NvccCommand &Command;
  Steps Work;
};

bool NvccBuild::isSource(const Piece &P) const {
  return P.Kind == Piece::File && !Command.languageOf(P.Text[0]).empty() &&
         sys::fs::exists(P.Text[0]);
}

Error NvccBuild::nvcc(Words Arguments) const {
  Arguments.insert(Arguments.begin(), Tools.nvcc());
  // With that, a cubin holds its PTX. Beside -G it would give a warning.
  if (!Command.HasLineInfo && !Command.IsDebug)
    Arguments.emplace_back("-lineinfo");
  if (Command.HasUnknownFlag)
    Arguments.emplace_back("-forward-unknown-to-host-compiler");
  append_range(Arguments, Words{"-I", '"' + Tools.Prefix + "/include\""});
  if (int Status = execute(Arguments))
    return make_error<StepFailed>(Status);
  return Error::success();
}

/// If that fails, it has said so, and nvcc's own object is still there.
void NvccBuild::addChecks(const std::string &Object) const {
  if (sys::fs::is_regular_file(Object))
    execute(Words{Tools.lifter(), "--object", Object});
}

/// nvcc would link objects that have no checks yet.
Error NvccBuild::compileAndLink() {
  // The pieces have these flags already.
  for (const char *Variable : {"NVCC_PREPEND_FLAGS", "NVCC_APPEND_FLAGS"})
    unsetenv(Variable);
  Words Compile{"-c"}, Link;
  for (const Piece &P : Command.Pieces)
    if (P.Kind == Piece::Flag || P.Kind == Piece::Language)
      append_range(Compile, P.Text);
  for (const Piece &P : Command.Pieces) {
    if (!isSource(P)) {
      if (P.Kind != Piece::Language)
        append_range(Link, P.Text);
      continue;
    }
    Expected<std::string> Object = Work.scratch(P.Text[0], ".o");
    if (!Object)
      return Object.takeError();
    Words Own = Compile;
    append_range(Own, Words{P.Text[0], "-o", *Object});
    if (Error Failure = nvcc(Own))
      return Failure;
    addChecks(Link.emplace_back(*Object));
  }
  return nvcc(Link);
}

Error NvccBuild::run(const Words &Given) {
  auto Sources = make_filter_range(Command.Pieces,
                                   [&](const Piece &P) { return isSource(P); });
  if (Command.IsDryRun || Command.OnlyLinksDevice || Sources.empty() ||
      Command.Wanted > Goal::Object)
    return nvcc(Given);
  if (Command.Wanted != Goal::Object)
    return compileAndLink();
  if (Error Failure = nvcc(Given))
    return Failure;
  for (const Piece &Source : Sources)
    addChecks(Work.output(sys::path::stem(Source.Text[0]) + ".o"));
  return Error::success();
}

} // namespace

Error buildWithNvcc(const Installation &Tools, const NvccCommand &Command,
                    const Words &Given) {
  return NvccBuild(Tools, Command).run(Given);
}

} // namespace gpubounds
