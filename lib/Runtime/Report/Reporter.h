// Writes reports where the options say, and ends the process.
#pragma once

#include "Runtime/Options.h"
#include "Runtime/Report/Report.h"

#include <functional>
#include <set>

namespace gpubounds {

class Reporter {
public:
  /// \p Summarise is for the summary option.
  Reporter(const RuntimeOptions &Options, std::function<Report()> Summarise)
      : Options(Options), Summarise(std::move(Summarise)) {}

  /// True the first time for each \p Key, which stands for one mistake.
  bool isNew(const std::string &Key);
  void add(const Report &R);
  /// For what is no error.
  void note(const Report &R);

  /// Ends the process, if there was a report and the options say so.
  void haltIfAsked();
  /// Does what is due when the program ends by itself.
  void atExit();

private:
  struct Log {
    int File = -1, Owner = 0;
  };
  int open(Log &L, const std::string &Path, const char *Suffix);
  void write(const Report &R, const std::string &FirstLine);
  void summarise();

  const RuntimeOptions &Options;
  std::function<Report()> Summarise;
  std::mutex Lock;
  std::set<std::string> Keys;
  std::atomic<bool> HasReported{false};
  std::once_flag SummaryOnce;
  Log Text, JsonLines;
};

} // namespace gpubounds
