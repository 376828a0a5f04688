#include "Runtime/Options.h"

#include <algorithm>
#include <charconv>

namespace gpubounds {
namespace {

struct Option {
  std::string_view Name;
  int RuntimeOptions::*Member;
  int Least, Most;
  const char *Meaning;
};

constexpr Option Table[] = {
    {"help", &RuntimeOptions::Help, 0, 1, "list these options"},
    {"halt_on_error", &RuntimeOptions::HaltOnError, 0, 1,
     "exit after a report; with 0, go on and fail at the program's end"},
    {"exitcode", &RuntimeOptions::ExitCode, 0, 255,
     "the exit status after a report"},
    {"trace", &RuntimeOptions::Trace, 0, 1,
     "print which variant each launch runs"},
    {"wait_ms", &RuntimeOptions::WaitMs, 0, 86400000,
     "how long to wait for running kernels, before a report and at exit"},
};

} // namespace

std::vector<std::string> RuntimeOptions::parse(std::string_view Text) {
  std::vector<std::string> Problems;
  while (!Text.empty()) {
    std::string_view Setting = Text.substr(0, Text.find_first_of(":, \t\r\n"));
    Text.remove_prefix(std::min(Setting.size() + 1, Text.size()));
    if (Setting.empty())
      continue;
    std::string_view Name = Setting.substr(0, Setting.find('='));
    std::string_view Value =
        Setting.substr(std::min(Name.size() + 1, Setting.size()));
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

std::string RuntimeOptions::help() {
  std::string Text = "GPUBOUNDS_OPTIONS=name=value:name=value, with these "
                     "names and defaults:\n";
  for (const Option &O : Table) {
    std::string Setting = "  " + std::string(O.Name) + "=" +
                          std::to_string(RuntimeOptions().*O.Member);
    Setting.resize(std::max<size_t>(Setting.size() + 1, 20), ' ');
    Text += Setting + O.Meaning + "\n";
  }
  return Text;
}

} // namespace gpubounds
