// A suppressed access is made, however the suppression names it.
// RUN: %build -O2 -I%prefix/include %s -o %t
// DEFINE: %{rule} =
// DEFINE: %{run} = echo '%{rule}' > %t.rules && env GPUBOUNDS_OPTIONS=suppressions=%t.rules:halt_on_error=0
// REDEFINE: %{rule} = out-of-bounds:^spill(
// RUN: %{run} %t 2>&1 | FileCheck %s --check-prefix=MADE --implicit-check-not=gpubounds
// REDEFINE: %{rule} = out-of-bounds:^small part$
// RUN: %{run} %t 2>&1 | FileCheck %s --check-prefix=MADE --implicit-check-not=gpubounds
// REDEFINE: %{rule} = *:host.cu:9$
// RUN: %{run} %t 2>&1 | FileCheck %s --check-prefix=MADE --implicit-check-not=gpubounds
// MADE: read 5, wrote 6

// Only the suppressed line's access is made, and the other is reported.
// REDEFINE: %{rule} = out-of-bounds:kernel.cu:2$
// RUN: %{run} not %t 2>&1 | FileCheck %s --check-prefix=ONE --implicit-check-not=gpubounds
// ONE: gpubounds: out-of-bounds write
// ONE: read 5, wrote 0
// REDEFINE: %{rule} = invalid-free:spill
// RUN: %{run} not %t 2>&1 | FileCheck %s --check-prefix=NONE
// NONE: read 0, wrote 0

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

#line 1 "kernel.cu"
KERNEL spill(int *Out, int *Part, int I) {
  *Out = Part[I];
  Part[I + 1] = 6;
}

#line 6 "host.cu"
int main() {
  int *Pool = holding({0, 0, 0, 0, 5, 0}), *Out = zeros(1);
  gpubounds_region_add(Pool, 16, "small part");
  spill<<<1, 1>>>(Out, Pool, opaque(4));
  finish();
  fprintf(stderr, "read %d, wrote %d\n", fetch(Out), fetch(Pool + 5));
}
