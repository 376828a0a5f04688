// In Python, a fault is an exception, and the interpreter goes on.
// RUN: %build -O2 -shared -fPIC %s -o %t.so
// DEFINE: %{run} = env PYTHONPATH=%prefix/share/gpubounds/python PYTHONDONTWRITEBYTECODE=1 \
// DEFINE:   %python %S/../Inputs/faults.py %t.so
// RUN: %{run} caught 2>&1 | FileCheck %s --implicit-check-not=gpubounds:
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel fill(
// CHECK:        launched at {{.*}}python.cu:[[@LINE+16]], called from {{.*}}faults.py:
// CHECK:      reached the end

// RUN: %{run} long_function
// RUN: not %{run} uncaught 2>&1 | FileCheck %s --check-prefix=UNCAUGHT
// UNCAUGHT: Traceback
// UNCAUGHT: Fault: gpubounds: out-of-bounds

// RUN: not %{run} never_raised 2>&1 | FileCheck %s --check-prefix=EXIT
// EXIT: gpubounds: out-of-bounds

#include "../Inputs/Helpers.h"

KERNEL fill(int *Y) { Y[threadIdx.x] = 1; }

extern "C" int *make(int Count) { return zeros(Count); }
extern "C" void launch(int *Y, int Count) { fill<<<1, Count>>>(Y); }
extern "C" int get(int *Y, int I) { return fetch(Y + I); }
