// A part reaches a kernel of another file, and is not left for a later launch.
// RUN: %plain_build -O2 -DPLAIN -c %s -o %t.plain.o
// RUN: %build -O2 -DOTHER -c %s -o %t.other.o
// RUN: %build -O2 -w -I%prefix/include %s %t.plain.o %t.other.o -o %t
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:

// CHECK: the right ones are over
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel direct(
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel inStruct(

#include "../Inputs/Helpers.h"

struct Large { int *Unused[4], *Y; };
KERNEL foreign(int *Y);
KERNEL direct(int *Y, int At);
KERNEL inStruct(Large P, int At);
void launchWhole(int *Y), remember(int **Variable), assign(int *Y);

#if defined(PLAIN)
KERNEL foreign(int *Y) { *Y = 1; }
void launchWhole(int *Y) { direct<<<1, 1>>>(Y, 50); }
static int **Remembered;
void remember(int **Variable) { Remembered = Variable; }
void assign(int *Y) { *Remembered = Y; }
#elif defined(OTHER)
KERNEL direct(int *Y, int At) { Y[At] = 1; }
KERNEL inStruct(Large P, int At) { P.Y[At] = 1; }
#else
#include <gpubounds/gpubounds.h>

int main() {
  int *Y = zeros(100), *Shared;
  foreign<<<1, 1>>>(GPUBOUNDS_PART(Y, 1));
  launchWhole(Y), finish();
  remember(&Shared);
  Shared = GPUBOUNDS_PART(Y, 1);
  assign(Y);
  direct<<<1, 1>>>(Shared, 50), finish();
  fputs("the right ones are over\n", stderr);
  direct<<<1, 1>>>(GPUBOUNDS_PART(Y, 10), opaque(10)), finish();
  inStruct<<<1, 1>>>({{}, GPUBOUNDS_PART(Y, 10)}, opaque(10)), finish();
}
#endif
