#include "Commands.h"
#include "Tools/Report/Reader.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;

namespace gpubounds {

static const cl::sub InReport(ReportCommand);
static const cl::cat Listed(Category);

static cl::list<std::string> Inputs(cl::Positional, InReport, Listed,
                                    cl::desc("LOG|FOLDER|BINARY..."));
static cl::opt<std::string>
    Sarif("sarif", InReport, Listed, cl::value_desc("file"),
          cl::desc("Write SARIF 2.1.0; with -, in place of the summary"));
static cl::opt<std::string>
    Html("html", InReport, Listed, cl::value_desc("file"),
         cl::desc("Write one page; with -, in place of the summary"));
static cl::opt<std::string>
    SourceRoot("source-root", InReport, Listed, cl::init("."),
               cl::value_desc("folder"),
               cl::desc("Where relative paths start (the current folder)"));

int report() {
  if (Inputs.empty())
    return fail(BadUsage, "no input was given; see gpubounds report --help");
  MergedResults All;
  SmallString<128> Root;
  if (std::error_code Problem = sys::fs::real_path(SourceRoot, Root))
    return fail(BadUsage,
                "--source-root " + SourceRoot + ": " + Problem.message());
  All.SourceRoot = Root.str();
  readInputs(Inputs, All, errs());
  bool IsGood = !All.HasBadInput;
  if (Sarif != "-" && Html != "-")
    printSummary(All, outs());
  auto Write = [&](StringRef Path,
                   void (*Print)(const MergedResults &, raw_ostream &)) {
    if (Path.empty())
      return;
    if (Error Failure = writeToOutput(Path, [&](raw_ostream &Out) {
          Print(All, Out);
          return Error::success();
        })) {
      fail(BadUsage, toString(std::move(Failure)));
      IsGood = false;
    }
  };
  Write(Sarif, printSarif);
  Write(Html, printHtml);
  return IsGood ? !All.Problems.empty() : BadUsage;
}

} // namespace gpubounds
