#include "Runtime/Report/Output.h"
#include "Support/PlainText.h"

#include <cerrno>
#include <charconv>
#include <cstdlib>
#include <unistd.h>

namespace gpubounds {

static bool showsColour(int File) {
  const char *Refusal = getenv("NO_COLOR"), *Terminal = getenv("TERM");
  return isatty(File) && !(Refusal && *Refusal) && Terminal &&
         std::string_view(Terminal) != "dumb";
}

bool print(const std::string &Text, int File, size_t RedBytes) {
  std::string Plain = printable(Text, "\n\t");
  if (RedBytes && showsColour(File))
    Plain.insert(RedBytes, "\033[0m").insert(0, "\033[1;31m");
  for (size_t Done = 0; Done < Plain.size();) {
    ssize_t Written = write(File, &Plain[Done], Plain.size() - Done);
    if (Written > 0)
      Done += Written;
    else if (errno != EINTR)
      return false;
  }
  return true;
}

std::string hex(uint64_t Number) {
  char Digits[16];
  return "0x" +
         std::string(Digits,
                     std::to_chars(Digits, std::end(Digits), Number, 16).ptr);
}

void warn(const std::string &Text) {
  print("gpubounds: warning: " + Text + "\n");
}

void refuseToRun(const std::vector<std::string> &Problems) {
  constexpr int BadUsage = 2;
  for (const std::string &Problem : Problems)
    print("gpubounds: error: " + Problem + "\n");
  // Exit handlers would call the runtime, which is not constructed yet.
  if (!Problems.empty())
    _exit(BadUsage);
}

} // namespace gpubounds
