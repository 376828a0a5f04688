// GPUBOUNDS_OPTIONS=name=value:name=value
#pragma once

#include "Format/Companion.h"

#include <string>
#include <string_view>
#include <vector>

namespace gpubounds {

constexpr const char *OptionsVariable = "GPUBOUNDS_OPTIONS";

struct RuntimeOptions {
  int Help = 0;
  int HaltOnError = 1;
  int ExitCode = 1;
  int Trace = 0;
  int WaitMs = 5000;
  int AbortOnError = 0;
  int Summary = 0;
  int StackDepth = 0;
  int QuarantineMb = 64;
  int RecursionBytes = 1024;
  int Views = 0;
  int ExplainShutdown = 0;
  int CoreDump = 1;
  int Solver = 1;
  int SolverWait = 0;
  int Stress = 0;
  int Budget = UsualBudget;
  int CacheMb = 256;
  std::string LogPath, JsonPath, CacheDir, DumpDir, SolverPath,
      SuppressionsPath;

  /// Gives a message for each setting that it cannot use, and skips that one.
  std::vector<std::string> parse(std::string_view Text);
  static std::string help();
  /// It prints the help if that is asked for. A problem ends the process.
  static RuntimeOptions fromEnvironment();
};

} // namespace gpubounds
