#include "Commands.h"
#include "Tools/Nvcc/Doctor.h"
#include "Tools/Nvcc/SampleKernel.h"

#include "llvm/Support/Process.h"

using namespace gpubounds;
using namespace llvm;

// Only for --help: the program's words never reach the parser.
static cl::list<std::string> Program(cl::Positional, cl::sub(RunCommand),
                                     cl::cat(Category),
                                     cl::desc("[--] PROGRAM [ARGUMENT...]"));

static cl::opt<bool> LaunchesSample("launch-sample", cl::Hidden,
                                    cl::sub(DoctorCommand));

static const char *examplesFor(StringRef Command) {
  if (Command == "verify")
    return R"(
EXAMPLES:
  gpubounds verify scale.cu --launch 'y holds n floats, grid is (n+255)/256, block is 256'
  gpubounds verify scale.cubin --parameters y,n --launch 'y holds n floats, grid is ceil(n/256)'
  gpubounds verify -p build --json results.json

Exits with 0 if all is proved, 1 if an access is violated, 3 if one is undecided,
and 2 if a description is bad or there is nothing to verify.
)";
  if (Command == "report")
    return R"(
EXAMPLES:
  GPUBOUNDS_OPTIONS=json_path=logs/run ./app
  gpubounds report app logs --html report.html --sarif report.sarif

Exits with 0 if there is no fault, 1 if there is one, 2 if an input is bad or
shows nothing that was checked.
)";
  if (Command == "run")
    return R"(
EXAMPLES:
  gpubounds run -- python3 train.py
  GPUBOUNDS_OPTIONS=halt_on_error=0 gpubounds run -- ./app

GPUBOUNDS_OPTIONS=help=1 lists the options.
)";
  return R"(
EXAMPLES:
  gpubounds doctor
  gpubounds verify kernels.cu
  gpubounds run -- python3 train.py
  gpubounds report app logs --html report.html

To check a program, build it with gpubounds-nvcc, or give clang -fpass-plugin=gpubounds.so.
)";
}

int gpubounds::fail(int Status, const Twine &Problem) {
  errs() << "gpubounds: error: " << Problem << "\n";
  return Status;
}

/// The words that are for gpubounds itself. The others are for clang, or are
/// the program to run.
static ArrayRef<const char *> ownWords(ArrayRef<const char *> All) {
  StringRef Command = All.size() > 1 ? All[1] : "";
  if (Command != "run" && Command != "verify")
    return All;
  auto IsOwn = [&](StringRef Word) {
    return Word != "--" && (Command == "verify" || Word.starts_with("-"));
  };
  return All.take_front(2 + All.drop_front(2).take_while(IsOwn).size());
}

int main(int Argc, const char **Argv) {
  ArrayRef<const char *> All(Argv, Argc);
  ArrayRef<const char *> Own = ownWords(All), Rest = All.drop_front(Own.size());
  if (!Rest.empty() && StringRef(Rest.front()) == "--")
    Rest = Rest.drop_front();
  cl::extrahelp Examples(examplesFor(Argc > 1 ? Argv[1] : ""));
  cl::HideUnrelatedOptions(Category);
  cl::SetVersionPrinter(
      [](raw_ostream &Out) { Out << "gpubounds " GPUBOUNDS_VERSION "\n"; });
  if (!cl::ParseCommandLineOptions(
          Own.size(), Argv, "Finds illegal memory accesses in CUDA kernels\n",
          &errs()))
    return BadUsage;
  // LLVM asks only whether it writes to a terminal with colours.
  if (!sys::Process::GetEnv("NO_COLOR").value_or("").empty())
    cl::getRegisteredOptions()["color"]->addOccurrence(0, "color", "false");
  else
    outs().enable_colors(outs().has_colors()),
        errs().enable_colors(errs().has_colors());

  Installation Tools = Installation::find(Argv[0]);
  if (RunCommand)
    return runChecked(Tools.Prefix, Rest);
  if (VerifyCommand)
    return verify(Tools, Rest);
  if (ReportCommand)
    return report();
  if (int Status = LaunchesSample ? launchSample() : 0)
    return fail(1, "the sample fails with CUDA error " + Twine(Status));
  if (DoctorCommand)
    return LaunchesSample || examine(Tools, outs()) ? 0 : 1;
  return fail(BadUsage, "expected a command; see gpubounds --help");
}
