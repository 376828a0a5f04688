// A file of KIND:PATTERN lines, as the LLVM sanitizers read.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace gpubounds {

class Suppressions {
public:
  /// It ends the process if the file cannot be read, or has a bad line.
  static Suppressions fromFile(const std::string &Path);
  /// Gives a message for each line that it cannot use.
  std::vector<std::string> parse(std::string_view Text,
                                 const std::string &Path);

  bool empty() const { return Rules.empty(); }
  bool covers(std::string_view Kind,
              const std::vector<std::string> &Subjects) const;

private:
  struct Rule {
    std::string Kind, Glob;
  };
  std::vector<Rule> Rules;
};

} // namespace gpubounds
