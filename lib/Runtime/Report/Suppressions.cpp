#include "Runtime/Report/Suppressions.h"
#include "Format/ReportKinds.h"
#include "Runtime/Report/Output.h"
#include "Support/PlainText.h"

#include <cstring>
#include <filesystem>
#include <fnmatch.h>
#include <fstream>
#include <sstream>

namespace gpubounds {

static bool isFault(const ReportKindInfo *Kind) {
  return Kind && Kind->From != ReportKindInfo::Note;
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
  if (const char *Why = whyNotText(Text))
    return {Path + ":1: " + Why};
  std::vector<std::string> Problems;
  for (const ListEntry &Entry : listEntries(Text)) {
    std::string Where = Path + ":" + std::to_string(Entry.Line) + ": ";
    if (Entry.Pattern.empty()) {
      Problems.push_back(
          Where + "expected KIND:PATTERN, as in out-of-bounds:my_kernel");
    } else if (Entry.Kind == "*" || isFault(reportKindNamed(Entry.Kind))) {
      Rules.push_back({Entry.Kind, globOf(Entry.Pattern)});
    } else {
      std::string &Problem = Problems.emplace_back(Where);
      Problem.append("'")
          .append(Entry.Kind)
          .append("' is no kind of report; use *");
      for (const ReportKindInfo &Known : ReportKinds)
        if (isFault(&Known))
          Problem.append(", ").append(Known.Name);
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
  if (!File || std::filesystem::is_directory(Path, Ignored))
    refuseToRun({Path + ": the suppressions cannot be read: " +
                 std::strerror(File ? EISDIR : errno)});
  std::ostringstream Text;
  Text << File.rdbuf();
  refuseToRun(All.parse(Text.str(), Path));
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
