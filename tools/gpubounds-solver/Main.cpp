#include "Solver/Worker.h"

#include <cstdio>
#include <unistd.h>

int main(int Argc, char **) {
  if (Argc > 1 || isatty(STDIN_FILENO)) {
    std::printf("gpubounds-solver %s with Z3 %s; the plugin starts it\n",
                GPUBOUNDS_VERSION, gpubounds::z3Version().c_str());
    return 0;
  }
  gpubounds::serveSolver(STDIN_FILENO);
  return 0;
}
