#include "Runtime/Options.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <charconv>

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
    {"explain_shutdown", &RuntimeOptions::ExplainShutdown, 0, 1,
     "explain a CUDA call or a crash that comes after CUDA has shut down"},
    {"solver", &RuntimeOptions::Solver, 0, 1,
     "ask the solver about launches that no contract covers"},
    {"solver_wait", &RuntimeOptions::SolverWait, 0, 1,
     "wait for its answer, and report a certain fault before the kernel "
     "starts"},
    {"solver_path", nullptr, 0, 0,
     "its worker program, if not the one beside the runtime",
     &RuntimeOptions::SolverPath},
    {"cache_dir", nullptr, 0, 0,
     "where proofs and compiled kernels are kept, if not in ~/.cache/gpubounds",
     &RuntimeOptions::CacheDir},
    {"cache_mb", &RuntimeOptions::CacheMb, 0, 1 << 20,
     "how much of each to keep there"},
    {"trace", &RuntimeOptions::Trace, 0, 1,
     "print which variant each launch runs"},
    {"wait_ms", &RuntimeOptions::WaitMs, 0, 86400000,
     "how long to wait for running kernels, before a report and at exit"},
};

/// Up to the first separator that is not between quotes.
std::string_view firstSetting(std::string_view Text) {
  size_t From = Text.find_first_of("=:, \t\r\n");
  if (From < Text.size() - 1 && Text[From] == '=' &&
      (Text[From + 1] == '"' || Text[From + 1] == '\''))
    From = Text.find(Text[From + 1], From + 2);
  return Text.substr(0, Text.find_first_of(":, \t\r\n", From));
}

std::string_view unquoted(std::string_view Value) {
  bool IsQuoted = Value.size() > 1 && Value.front() == Value.back() &&
                  (Value[0] == '"' || Value[0] == '\'');
  return IsQuoted ? Value.substr(1, Value.size() - 2) : Value;
}

} // namespace

std::vector<std::string> RuntimeOptions::parse(std::string_view Text) {
  std::vector<std::string> Problems;
  while (!Text.empty()) {
    std::string_view Setting = firstSetting(Text);
    Text.remove_prefix(std::min(Setting.size() + 1, Text.size()));
    if (Setting.empty())
      continue;
    std::string_view Name = Setting.substr(0, Setting.find('='));
    std::string_view Value =
        unquoted(Setting.substr(std::min(Name.size() + 1, Setting.size())));
    const Option *Known =
        std::find_if(std::begin(Table), std::end(Table),
                     [&](const Option &O) { return O.Name == Name; });
    if (Known == std::end(Table)) {
      Problems.push_back("GPUBOUNDS_OPTIONS has an unknown option '" +
                         std::string(Name) +
                         "', which is ignored. GPUBOUNDS_OPTIONS=help=1 lists "
                         "the options");
      continue;
    }
    if (Known->Text) {
      this->*Known->Text = Value;
      continue;
    }
    std::string_view Digits = Value == "true"    ? "1"
                              : Value == "false" ? "0"
                                                 : Value;
    int Number = 0;
    auto [End, Error] = std::from_chars(Digits.begin(), Digits.end(), Number);
    if (Error == std::errc() && End == Digits.end() && Number >= Known->Least &&
        Number <= Known->Most)
      this->*Known->Member = Number;
    else
      Problems.push_back(
          "GPUBOUNDS_OPTIONS gives " + std::string(Name) + " the value '" +
          std::string(Value) + "', which is ignored. It takes a number from " +
          std::to_string(Known->Least) + " to " + std::to_string(Known->Most));
  }
  return Problems;
}

RuntimeOptions RuntimeOptions::fromEnvironment() {
  RuntimeOptions Options;
  if (const char *Text = secure_getenv("GPUBOUNDS_OPTIONS"))
    for (const std::string &Problem : Options.parse(Text))
      warn(Problem);
  if (Options.Help)
    print(help());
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
