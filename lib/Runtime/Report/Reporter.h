// Writes reports where the options say, and ends the process.
#pragma once

#include "Runtime/Options.h"
#include "Runtime/Report/PythonBridge.h"
#include "Runtime/Report/Report.h"
#include "Runtime/Report/Suppressions.h"

#include <functional>
#include <set>

namespace gpubounds {

class Reporter {
public:
  Reporter(const RuntimeOptions &Options, PythonBridge &Script,
           std::function<Summary()> Summarise)
      : Options(Options), Script(Script), Summarise(std::move(Summarise)) {}

  /// True the first time for each \p Key, which stands for one mistake.
  bool isNew(const std::string &Key);
  /// Whether a mistake is reported each time, as a script has an exception for
  /// each.
  bool repeats() const { return Script.isAttached(); }
  /// Gives a record that waits for the script.
  std::optional<std::string> takeForScript();
  /// \p Describe is called only if there are suppressions.
  bool isSuppressed(const std::function<Report()> &Describe) const;
  const Suppressions &suppressions() const { return Suppressed; }
  void add(const Report &R);
  /// For a script that ends with a report in its hands.
  void failAtExit() { HasReported = true; }
  /// For what is no error.
  void note(const Report &R);

  bool haltsAtAnyReport() const {
    return Options.HaltOnError && Suppressed.empty() && !repeats();
  }
  bool willHalt() const {
    return Options.HaltOnError && HasReported && !repeats();
  }
  /// Ends the process, if there was a report and the options say so.
  void haltIfAsked();
  /// Does what is due when the program ends by itself.
  void atExit();

private:
  struct Log {
    int File = -1, Owner = 0;
  };
  int open(Log &L, const std::string &Path, const char *Suffix);
  /// A full disk must not swallow a report.
  void append(Log &L, const std::string &Path, const char *Suffix,
              const std::string &Entry, size_t RedBytes = 0);
  /// False if the script has taken it.
  bool write(const Report &R, const std::string &FirstLine, bool IsError,
             bool IsShown = true);
  void summarise();

  const RuntimeOptions &Options;
  PythonBridge &Script;
  std::function<Summary()> Summarise;
  const Suppressions Suppressed =
      Suppressions::fromFile(Options.SuppressionsPath);
  std::mutex Lock;
  std::set<std::string> Keys;
  std::atomic<bool> HasReported{false};
  std::once_flag SummaryOnce;
  Log Text, JsonLines;
};

} // namespace gpubounds
