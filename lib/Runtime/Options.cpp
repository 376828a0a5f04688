#include "Runtime/Options.h"
#include "Runtime/Report/Output.h"
#include "Support/PlainText.h"

#include <algorithm>
#include <charconv>
#include <optional>

namespace gpubounds {
namespace {

struct Option {
  std::string_view Name;
  int RuntimeOptions::*Member;
  int Least, Most;
  const char *Meaning;
  std::string RuntimeOptions::*Text = nullptr; ///< In place of Member.
};

constexpr Option Table[] = {
    {"help", &RuntimeOptions::Help, 0, 1, "list these options"},
    {"halt_on_error", &RuntimeOptions::HaltOnError, 0, 1,
     "exit after a report; with 0, go on and fail at the program's end"},
    {"exitcode", &RuntimeOptions::ExitCode, 0, 255,
     "the exit status after a report"},
    {"abort_on_error", &RuntimeOptions::AbortOnError, 0, 1,
     "end with abort(), not with exitcode"},
    {"log_path", nullptr, 0, 0, "write reports to PATH.PID, not to stderr",
     &RuntimeOptions::LogPath},
    {"json_path", nullptr, 0, 0,
     "also write them as JSON Lines, to PATH.PID.jsonl",
     &RuntimeOptions::JsonPath},
    {"suppressions", nullptr, 0, 0,
     "a file of KIND:PATTERN lines, for the reports to leave out",
     &RuntimeOptions::SuppressionsPath},
    {"summary", &RuntimeOptions::Summary, 0, 1,
     "at exit, count the launches and the accesses by verdict"},
    {"stack_depth", &RuntimeOptions::StackDepth, 0, 64,
     "keep this many host frames for each allocation, free and launch"},
    {"quarantine_mb", &RuntimeOptions::QuarantineMb, 0, 1 << 20,
     "how much freed memory to keep from reuse, on each device"},
    {"recursion_bytes", &RuntimeOptions::RecursionBytes, 0, 1 << 18,
     "the stack that each thread gains for checking recursive functions"},
    {"views", &RuntimeOptions::Views, 0, 1,
     "bound a tensor of PyTorch or ggml by itself, not by its storage"},
    {"explain_shutdown", &RuntimeOptions::ExplainShutdown, 0, 1,
     "explain a CUDA call or a crash that comes after CUDA has shut down"},
    {"core_dump", &RuntimeOptions::CoreDump, 0, 1,
     "under gpubounds run, have the driver name a kernel that faults"},
    {"solver", &RuntimeOptions::Solver, 0, 1,
     "ask the solver about launches that no contract covers"},
    {"solver_wait", &RuntimeOptions::SolverWait, 0, 1,
     "wait for its answer, and report a certain fault before the kernel "
     "starts"},
    {"solver_path", nullptr, 0, 0,
     "its worker program, if not the one beside the runtime",
     &RuntimeOptions::SolverPath},
    {"budget", &RuntimeOptions::Budget, 0, 1 << 30,
     "the prover's steps for each kernel that is lifted from PTX"},
    {"cache_dir", nullptr, 0, 0,
     "where proofs and compiled kernels are kept, if not in ~/.cache/gpubounds",
     &RuntimeOptions::CacheDir},
    {"cache_mb", &RuntimeOptions::CacheMb, 0, 1 << 20,
     "how much of each to keep there"},
    {"trace", &RuntimeOptions::Trace, 0, 1,
     "print which variant each launch runs, and why if it is the full one"},
    {"stress", &RuntimeOptions::Stress, 0, 1,
     "to test gpubounds, send good accesses down the slow path too"},
    {"dump_dir", nullptr, 0, 0, "a folder for each query of the solver",
     &RuntimeOptions::DumpDir},
    {"wait_ms", &RuntimeOptions::WaitMs, 0, 86400000,
     "how long to wait for running kernels, before a report and at exit"},
};

constexpr std::string_view Separators = ":;, \t\r\n", Blanks = " \t";

struct Setting {
  std::string_view Name;
  std::optional<std::string_view> Value;
  const char *Problem = nullptr;
};

/// Takes the first \p Count characters off \p Text, or all that it has.
std::string_view take(std::string_view &Text, size_t Count) {
  std::string_view Taken = Text.substr(0, Count);
  Text.remove_prefix(Taken.size());
  return Taken;
}

std::string_view firstWord(std::string_view Text) {
  return Text.substr(0, Text.find_first_of(Separators));
}

/// As in "out|exitcode=7", which is no file's name.
bool hidesSetting(std::string_view Value) {
  return std::any_of(std::begin(Table), std::end(Table), [&](const Option &O) {
    size_t At = Value.find(std::string(O.Name) + "=");
    return At != Value.npos &&
           (At == 0 || (!std::isalnum(uint8_t(Value[At - 1])) &&
                        Value.find_first_of("/._-", At - 1) != At - 1));
  });
}

Setting takeSetting(std::string_view &Text) {
  Setting S{take(Text, firstWord(Text).substr(0, Text.find('=')).size())};
  take(Text, Text.find_first_not_of(Blanks));
  if (Text.empty() || Text[0] != '=')
    return S;
  take(Text, 1);
  // After "log_path= ", either the path or the next setting may follow.
  std::string_view Next = Text;
  take(Next, Next.find_first_not_of(Blanks));
  if (firstWord(Next).find('=') == Next.npos)
    Text = Next;
  if (Text.empty() || (Text[0] != '"' && Text[0] != '\'')) {
    S.Value = take(Text, firstWord(Text).size());
    if (hidesSetting(*S.Value))
      S.Problem = "holds another setting; put ':' between settings";
    return S;
  }
  std::string_view Quote = take(Text, 1);
  S.Value = take(Text, Text.find(Quote));
  if (take(Text, 1).empty())
    S.Problem = "has a quote that is not closed";
  else if (!take(Text, firstWord(Text).size()).empty())
    S.Problem = "goes on after its closing quote";
  return S;
}

std::optional<int> numberIn(std::string_view Value) {
  std::string Word = plainName(Value, '-');
  if (Word == "true" || Word == "yes" || Word == "on")
    return 1;
  if (Word == "false" || Word == "no" || Word == "off")
    return 0;
  int Number = 0;
  auto [End, Error] = std::from_chars(Value.begin(), Value.end(), Number);
  if (Error != std::errc() || End != Value.end())
    return std::nullopt;
  return Number;
}

/// Gives what is wrong with \p S, or nothing.
std::string apply(const Setting &S, RuntimeOptions &Options) {
  std::string Name = plainName(trimmed(S.Name), '_');
  const Option *Known =
      std::find_if(std::begin(Table), std::end(Table),
                   [&](const Option &O) { return O.Name == Name; });
  if (Known == std::end(Table))
    return "there is no option '" + std::string(S.Name) +
           "'; help=1 lists the options, and a path with a space, ':', ';' or "
           "',' needs quotes";
  if (!S.Value)
    return Name + " needs '=' and a value";
  if (S.Problem)
    return "the value of " + Name + " " + S.Problem;
  if (Known->Text) {
    Options.*Known->Text = *S.Value;
    return "";
  }
  std::optional<int> Number = numberIn(trimmed(*S.Value));
  if (!Number || *Number < Known->Least || *Number > Known->Most)
    return Name + " takes a number from " + std::to_string(Known->Least) +
           " to " + std::to_string(Known->Most) + ", not '" +
           std::string(*S.Value) + "'";
  Options.*Known->Member = *Number;
  return "";
}

} // namespace

std::vector<std::string> RuntimeOptions::parse(std::string_view Text) {
  std::vector<std::string> Problems;
  for (std::string_view Rest = Text;;) {
    take(Rest, Rest.find_first_not_of(Separators));
    if (Rest.empty())
      return Problems;
    if (std::string Problem = apply(takeSetting(Rest), *this); !Problem.empty())
      Problems.push_back("GPUBOUNDS_OPTIONS: " + Problem);
  }
}

RuntimeOptions RuntimeOptions::fromEnvironment() {
  RuntimeOptions Options;
  const char *Text = secure_getenv(OptionsVariable);
  std::vector<std::string> Problems = Options.parse(Text ? Text : "");
  if (Options.Help)
    print(help());
  refuseToRun(Problems);
  return Options;
}

std::string RuntimeOptions::help() {
  std::string Text = "GPUBOUNDS_OPTIONS=name=value:name=value, with these "
                     "names and defaults:\n";
  for (const Option &O : Table) {
    std::string Setting =
        "  " + std::string(O.Name) + "=" +
        (O.Text ? "" : std::to_string(RuntimeOptions().*O.Member));
    Setting.resize(std::max<size_t>(Setting.size() + 1, 24), ' ');
    Text += Setting + O.Meaning + "\n";
  }
  return Text;
}

} // namespace gpubounds
