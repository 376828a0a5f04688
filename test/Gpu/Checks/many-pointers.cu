// Pointers whose bounds do not fit in the parameters are looked up. With no room at all, the build and the run say so.
// RUN: %build -O1 %s -o %t 2>&1 | FileCheck %s --check-prefix=BUILD
// BUILD: gpubounds: warning: kernel crowded(Full) will run unchecked, as its parameters leave no room for bounds
// RUN: not %t first 2>&1 | FileCheck %s
// RUN: not %t last 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel spread(
// CHECK:   wrote element 1 of {{.*}}, which has 1

// RUN: %t right 2>&1 | count 0
// RUN: %t unchecked 2>&1 | FileCheck %s --check-prefix=LOST
// LOST: gpubounds summary: 3 launches: 0 proved, 1 checked, 2 unchecked; the main reason, first met in crowded(Full): its checked variant could not be built
// LOST-NOT: {{.}}

// gpubounds run counts all processes in one line. If all was checked, that is only for a terminal.
// RUN: %gpubounds run -- sh -c '"$0" unchecked; "$0" right' %t 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BOTH --implicit-check-not=summary
// BOTH: gpubounds summary: 4 launches: 0 proved, 2 checked, 2 unchecked; the main reason
// RUN: %gpubounds run -- %t right 2>&1 | count 0
// RUN: %python -c 'import pty, sys; pty.spawn(sys.argv[1:])' %gpubounds run -- %t right < /dev/null \
// RUN:   | FileCheck %s --check-prefix=TERMINAL
// TERMINAL: gpubounds summary: 1 launch: 0 proved, 1 checked, 0 unchecked

#include "../Inputs/Helpers.h"

constexpr int Count = 40;
struct Many {
  int *Each[Count];
  char Filler[31500];
};
struct Full {
  int *Y;
  char Filler[32752];
};

#define TEN(Step, At)                                                          \
  Step(At) Step(At + 1) Step(At + 2) Step(At + 3) Step(At + 4) Step(At + 5)    \
      Step(At + 6) Step(At + 7) Step(At + 8) Step(At + 9)
#define PUT(At) M.Each[At][Index[At]] = 1;
KERNEL spread(Many M, const int *Index){
    TEN(PUT, 0) TEN(PUT, 10) TEN(PUT, 20) TEN(PUT, 30)} KERNEL crowded(Full F) {
  F.Y[*F.Y] = 1;
}

void spreadWith(int Wrong) {
  Many M;
  std::vector<int> Index(Count);
  for (int I = 0; I < Count; ++I)
    M.Each[I] = zeros(1), Index[I] = I == Wrong;
  spread<<<1, 1>>>(M, holding(Index));
  REQUIRE(fetch(M.Each[Count - 1]) == 1);
}

void right() { spreadWith(-1); }
void first() { spreadWith(0); }
void last() { spreadWith(Count - 1); }

// A launch that CUDA refuses has not run unchecked.
void unchecked() {
  Full F{zeros(2)};
  crowded<<<1, 1>>>(F), crowded<<<1, 1>>>(F);
  crowded<<<1, 2000>>>(F);
  REQUIRE(cudaGetLastError() != cudaSuccess && fetch(F.Y + 1) == 1);
  right();
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(first),
                                  SCENARIO(last), SCENARIO(unchecked)});
}
