#include "Runtime/Report/Suppressions.h"
#include "Runtime/Report/Output.h"

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <fnmatch.h>
#include <fstream>
#include <sstream>

namespace gpubounds {

constexpr std::string_view Kinds[] = {
    "out-of-bounds", "index-overflow", "use-after-free", "double-free",
    "invalid-free",  "misaligned",     "null-pointer",   "host-pointer",
    "wrong-device",  "unchecked-fault"};

static std::string_view trimmed(std::string_view Text) {
  constexpr const char *Blanks = " \t\r";
  Text.remove_prefix(std::min(Text.find_first_not_of(Blanks), Text.size()));
  return Text.substr(0, Text.find_last_not_of(Blanks) + 1);
}

/// A pattern matches anywhere, unless ^ or $ pins it. Only * is special in it.
static std::string globOf(std::string_view Pattern) {
  bool PinsStart = Pattern.front() == '^', PinsEnd = Pattern.back() == '$';
  std::string Glob = PinsStart ? "" : "*";
  for (char C : Pattern.substr(PinsStart, Pattern.size() - PinsStart - PinsEnd))
    Glob.append(C == '?' || C == '[' || C == '\\', '\\').push_back(C);
  return PinsEnd ? Glob : Glob + "*";
}

std::vector<std::string> Suppressions::parse(std::string_view Text,
                                             const std::string &Path) {
  constexpr std::string_view Bom = "\xEF\xBB\xBF";
  if (Text.substr(0, Bom.size()) == Bom)
    Text.remove_prefix(Bom.size());
  std::vector<std::string> Problems;
  for (size_t Number = 1; !Text.empty(); ++Number) {
    size_t End = std::min(Text.find('\n'), Text.size() - 1);
    std::string_view Line = trimmed(Text.substr(0, Text.find('\n')));
    Text.remove_prefix(End + 1);
    if (Line.empty() || Line[0] == '#')
      continue;
    size_t Colon = std::min(Line.find(':'), Line.size() - 1);
    std::string Kind(trimmed(Line.substr(0, Colon)));
    std::string_view Pattern = trimmed(Line.substr(Colon + 1));
    std::string Where = Path + ":" + std::to_string(Number) + ": ";
    if (Pattern.empty()) {
      Problems.push_back(Where +
                         "expected KIND:PATTERN, as in "
                         "out-of-bounds:my_kernel; the line is ignored");
    } else if (Kind == "*" ||
               std::count(std::begin(Kinds), std::end(Kinds), Kind)) {
      Rules.push_back({Kind, globOf(Pattern)});
    } else {
      std::string &Problem = Problems.emplace_back(Where);
      Problem.append("'").append(Kind).append(
          "' is no kind of report, so the line is ignored; use *");
      for (std::string_view Known : Kinds)
        Problem.append(", ").append(Known);
    }
  }
  return Problems;
}

Suppressions Suppressions::fromFile(const std::string &Path) {
  Suppressions All;
  if (Path.empty())
    return All;
  std::error_code Ignored;
  std::ifstream File(Path);
  if (!File || std::filesystem::is_directory(Path, Ignored)) {
    warn("nothing is suppressed, as " + Path +
         " cannot be read: " + std::strerror(File ? EISDIR : errno));
    return All;
  }
  std::ostringstream Text;
  Text << File.rdbuf();
  for (const std::string &Problem : All.parse(Text.str(), Path))
    warn(Problem);
  return All;
}

bool Suppressions::covers(std::string_view Kind,
                          const std::vector<std::string> &Subjects) const {
  for (const Rule &R : Rules)
    for (const std::string &Subject : Subjects)
      if ((R.Kind == "*" || R.Kind == Kind) &&
          fnmatch(R.Glob.c_str(), Subject.c_str(), 0) == 0)
        return true;
  return false;
}

} // namespace gpubounds
