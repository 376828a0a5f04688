// An install tree works from a path with spaces, and after it is moved.
// REQUIRES: build-tree && (double || gpu)
// RUN: rm -rf %t && %cmake --install %prefix --prefix "%t/first place"
// RUN: mv "%t/first place" "%t/my tools"
// RUN: %plain_build "-fpass-plugin=%t/my tools/lib/gpubounds.so" "-I%t/my tools/include" \
// RUN:   -O2 %s -o %t/program 2>&1 | count 0
// RUN: not %t/program 2>&1 | FileCheck %s

// The program uses that tree's runtime, and can be told where it went.
// RUN: mv "%t/my tools" "%t/last place"
// RUN: %t/program 2>&1 | FileCheck %s --check-prefix=MOVED
// RUN: env "GPUBOUNDS_RUNTIME=%t/last place/lib/libgpubounds-runtime.so" not %t/program 2>&1 | FileCheck %s
// MOVED: kernels run unchecked{{.*}}my tools/lib/libgpubounds-runtime.so

#include "../Gpu/Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel fill(int*)
KERNEL fill(int *Y) { Y[threadIdx.x] = 1; }

int main() { fill<<<1, opaque(5)>>>(zeros(4)); }
