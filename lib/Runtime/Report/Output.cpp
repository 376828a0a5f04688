#include "Runtime/Report/Output.h"

#include <cerrno>
#include <unistd.h>

namespace gpubounds {

void print(const std::string &Text) {
  // Source lines and paths must not drive the terminal.
  std::string Plain = Text;
  for (char &C : Plain)
    if ((C >= 0 && C < ' ' && C != '\n' && C != '\t') || C == '\x7f')
      C = '?';
  for (size_t Done = 0; Done < Plain.size();) {
    ssize_t Written = write(STDERR_FILENO, &Plain[Done], Plain.size() - Done);
    if (Written > 0)
      Done += Written;
    else if (errno != EINTR)
      return;
  }
}

void warn(const std::string &Text) {
  print("gpubounds: warning: " + Text + "\n");
}

} // namespace gpubounds
