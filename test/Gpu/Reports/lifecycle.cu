// When a fault is reported, and what the options and the environment change.
// RUN: %build -O2 %s -o %t

// RUN: not %t halts 2>&1 | FileCheck %s --check-prefixes=FAULT,HALTS --implicit-check-not=after
// RUN: not %t noSync 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t reset 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t afterReset 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t onThread 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t idles 2>&1 | FileCheck %s --check-prefix=FAULT --implicit-check-not=after
// RUN: not %t reallocated 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t managed 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t async 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t symbol 2>&1 | FileCheck %s --check-prefix=FAULT
// RUN: not %t pinned 2>&1 | FileCheck %s --check-prefixes=FAULT,PINNED
// FAULT: gpubounds: out-of-bounds write of 4 bytes in kernel fill(int*)
// FAULT: wrote element 4 of Y, which has 4
// PINNED-NEXT: Y: 16 bytes of pinned host memory
// HALTS: buffered before

// RUN: env GPUBOUNDS_OPTIONS=exitcode=42 sh -c '"$0" halts; test $? = 42' %t
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t halts 2>&1 | FileCheck %s --check-prefixes=FAULT,GOES-ON
// GOES-ON: after

// RUN: env GPUBOUNDS_OPTIONS=trace=1 not %t variants 2>&1 | FileCheck %s --check-prefix=VARIANTS
// VARIANTS:      gpubounds-trace: residual scatter(
// VARIANTS-NEXT: gpubounds-trace: full scatter(
// VARIANTS-NEXT: gpubounds-trace: residual scatter(
// VARIANTS-NEXT: gpubounds: out-of-bounds write

// RUN: env GPUBOUNDS_OPTIONS=help=1 %t right 2>&1 | FileCheck %s --check-prefix=HELP
// HELP: halt_on_error=1
// RUN: env GPUBOUNDS_OPTIONS=colour=1:exitcode=x not %t right 2>&1 \
// RUN:   | FileCheck %s --check-prefix=BAD
// BAD:      gpubounds: error: GPUBOUNDS_OPTIONS: there is no option 'colour'; help=1
// BAD-NEXT: gpubounds: error: GPUBOUNDS_OPTIONS: exitcode takes a number from 0 to 255, not 'x'
// BAD-NOT:  {{.}}

// RUN: env GPUBOUNDS_RUNTIME=%t.missing %t right 2> %t.err
// RUN: count 1 < %t.err
// RUN: FileCheck %s --check-prefix=MISSING < %t.err
// MISSING: gpubounds: warning: kernels run unchecked{{.*}}.missing{{.*}}Set GPUBOUNDS_RUNTIME

#include "../Inputs/Helpers.h"

#include <thread>
#include <unistd.h>

__device__ int Symbol[4];

KERNEL fill(int *Y) { Y[threadIdx.x] = 1; }
KERNEL scatter(int *Y, const int *Index, int Unused) {
  int I = Index[threadIdx.x];
  if (I >= -1)
    Y[I] = 1;
  if (I == 99)
    Y[Unused] = 1;
}

void overrun(void *Four) { fill<<<1, opaque(5)>>>(static_cast<int *>(Four)); }

void right() {
  int *Y = zeros(4);
  fill<<<1, 4>>>(Y);
  REQUIRE(fetch(Y + 3) == 1);
}

void halts() {
  puts("buffered before");
  overrun(zeros(4));
  finish();
  puts("after");
}

void noSync() { overrun(zeros(4)); }

void reset() {
  overrun(zeros(4));
  cudaDeviceReset();
}

void afterReset() {
  scatter<<<1, 1>>>(zeros(1), zeros(1), 0);
  OK(cudaDeviceReset());
  overrun(zeros(4));
}

void onThread() { std::thread(overrun, zeros(4)).join(); }

void idles() {
  overrun(zeros(4));
  sleep(30);
  puts("after");
}

// The address may be the same, but the last launch's answer no longer holds.
void reallocated() {
  int *Y = zeros(5);
  overrun(Y);
  OK(cudaFree(Y));
  overrun(zeros(4));
}

void managed() {
  void *Y;
  OK(cudaMallocManaged(&Y, opaque(16)));
  overrun(Y);
}

void async() {
  void *Y;
  OK(cudaMallocAsync(&Y, opaque(16), nullptr));
  overrun(Y);
}

void pinned() {
  void *Y;
  OK(cudaMallocHost(&Y, opaque(16)));
  overrun(Y);
}

void symbol() {
  void *Y;
  OK(cudaGetSymbolAddress(&Y, Symbol));
  overrun(Y);
}

void variants() {
  scatter<<<1, 1>>>(zeros(4), holding({3}), opaque(0));
  // The contract fails, but no thread goes wrong.
  scatter<<<1, 1>>>(zeros(4), holding({3}), opaque(4));
  scatter<<<1, 1>>>(zeros(4), holding({-1}), opaque(0));
}

int main(int, char **Arguments) {
  return runScenarios(Arguments,
                      {SCENARIO(right), SCENARIO(halts), SCENARIO(noSync),
                       SCENARIO(reset), SCENARIO(afterReset), SCENARIO(onThread),
                       SCENARIO(idles), SCENARIO(reallocated), SCENARIO(managed),
                       SCENARIO(async), SCENARIO(pinned), SCENARIO(symbol),
                       SCENARIO(variants)});
}
