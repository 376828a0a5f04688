// GPUBOUNDS_OPTIONS=name=value:name=value
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpubounds {

struct RuntimeOptions {
  int Help = 0;
  int HaltOnError = 1;
  int ExitCode = 1;
  int Trace = 0;
  int WaitMs = 5000;

  /// Gives a message for each setting that it cannot use, and skips that one.
  std::vector<std::string> parse(std::string_view Text);
  static std::string help();
};

} // namespace gpubounds
