// A pool's regions are buffers of their own.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -I%prefix/include -O0 %s -o %t && %{check}
// RUN: %build -I%prefix/include -O2 %s -o %t && %{check}

// Without the plugin they need no library, in C too.
// RUN: echo 'int main(void) { gpubounds_region_add(0, 1, 0); gpubounds_region_remove(0); }' \
// RUN:   | %clang -x c -std=c99 -Wall -Wextra -Werror -O1 -o %t.c.out - \
// RUN:       -include %prefix/include/gpubounds/gpubounds.h && %t.c.out

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>
#include <string>

KERNEL put(int *Y, int I) { Y[I] = 3; }
KERNEL putVia(int **Slot, int I) { (*Slot)[I] = 3; }

static void add(int *Start, size_t Count, const char *Name = nullptr) {
  gpubounds_region_add(Start, Count * sizeof(int), Name);
}

static void reaches(int *Y, int I) {
  for (int Way : {0, 1}) {
    OK(cudaMemset(Y + I, 0, sizeof(int)));
    Way ? putVia<<<1, 1>>>(slotWith(Y), I) : put<<<1, 1>>>(Y, I);
    REQUIRE(fetch(Y + I) == 3);
  }
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel next(
// CHECK:        wrote element 8 of Y, which has 8 (0 bytes past the end)
// CHECK-NEXT:   Y: the region 'first', 32 bytes on device 0, allocated at {{.*}}regions.cu:21, called from {{.*}}regions.cu:[[@LINE+5]]
KERNEL next(int *Y) { Y[8] = 1; }
void neighbour() {
  int *Pool = zeros(1024);
  next<<<1, 1>>>(Pool);
  add(Pool, 8, std::string("first").c_str());
  add(Pool + 8, 8, "second");
  next<<<1, 1>>>(Pool);
  // The report comes later, and must still have the old name.
  gpubounds_region_remove(Pool);
  add(Pool, 8, "newer");
  finish();
}

// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel returned(
// CHECK:        the region 'temporary'
// CHECK-NEXT:   given back to its pool at {{.*}}regions.cu:[[@LINE+9]]
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel uncovered(
// CHECK:        points at byte 400 of the region 'kept'
KERNEL returned(int *Y) { *Y = 1; }
KERNEL uncovered(int *Y) { *Y = 1; }
void gaps() {
  int *Pool = zeros(1024);
  add(Pool, 8, "kept"), add(Pool + 512, 8, "temporary");
  returned<<<1, 1>>>(Pool + 512);
  gpubounds_region_remove(Pool + 512);
  returned<<<1, 1>>>(Pool + 512);
  finish();
  uncovered<<<1, 1>>>(Pool + 100);
  finish();
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel inner(
// CHECK:        the region 'part', 16 bytes
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel outer(
// CHECK:        the region 'arena', 256 bytes
KERNEL inner(int *Y) { Y[4] = 1; }
KERNEL outer(int *Y) { Y[64] = 1; }
void nested() {
  int *Pool = zeros(1024);
  add(Pool, 64, "arena"), add(Pool, 4, "part");
  inner<<<1, 1>>>(Pool);
  reaches(Pool + 32, 31);
  gpubounds_region_remove(Pool);
  reaches(Pool, 63);
  outer<<<1, 1>>>(Pool);
  finish();
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel loaded(
// CHECK:        the region 'row', 32 bytes
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel loadedLate(
// CHECK:        the region 'row', 32 bytes
KERNEL loaded(int **Slot) { (*Slot)[8] = 1; }
KERNEL loadedLate(int **Slot) { **Slot = 1; }
void throughMemory() {
  int *Pool = zeros(1024), **Slot = slotWith(Pool + 16);
  add(Pool + 8, 8, "before"), add(Pool + 16, 8, "row"), add(Pool + 24, 8, "after");
  loaded<<<1, 1>>>(Slot);
  finish();
  gpubounds_region_remove(Pool + 16), gpubounds_region_remove(Pool + 8);
  loadedLate<<<1, 1>>>(Slot);
  finish();
}

void right() {
  int *Pool = zeros(1024);
  add(Pool, 8), add(Pool + 8, 8), add(Pool + 16, 8);
  // End pointers: on a border, before a freed region and before a gap.
  reaches(Pool + 8, -8), reaches(Pool + 8, 7), reaches(Pool + 24, -1);
  gpubounds_region_remove(Pool + 16);
  reaches(Pool + 16, -1);
  // An empty region does not take its neighbour with it.
  add(Pool + 100, 0), add(Pool + 100, 4);
  gpubounds_region_remove(Pool + 100);
  reaches(Pool + 100, 3);
  // A pool may start over without removing anything.
  add(Pool + 4, 500);
  reaches(Pool + 8, 495);
  // A block may go with its regions still in it, and another take its address.
  constexpr int Large = 32 << 20;
  int *Old = zeros(Large);
  add(Old, 4), add(Old + 64, 4), gpubounds_region_remove(Old + 64);
  OK(cudaFree(Old));
  int *New = zeros(Large);
  reaches(New, Large - 1), reaches(New + 64, 100), reaches(New + 1000, 0);
  gpubounds_region_add(nullptr, 4, ""), gpubounds_region_remove(&Pool);
}

// A graph uses what the pool has taken back, within the bounds of its capture.
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel captured(
// CHECK:        wrote element 8 of Y, which has 8
KERNEL captured(int *Y) { Y[8] = 1; }
void graph() {
  int *Pool = zeros(1024), **Slot = slotWith(Pool);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  cudaGraphExec_t Replay;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  add(Pool, 64);
  put<<<1, 1, 0, Stream>>>(Pool, 63);
  putVia<<<1, 1, 0, Stream>>>(Slot, 62);
  gpubounds_region_remove(Pool), add(Pool, 8);
  captured<<<1, 1, 0, Stream>>>(Pool);
  gpubounds_region_remove(Pool);
  OK(cudaStreamEndCapture(Stream, &Graph));
  OK(cudaGraphInstantiate(&Replay, Graph, 0));
  OK(cudaGraphLaunch(Replay, Stream));
  finish();
  REQUIRE(fetch(Pool + 63) == 3 && fetch(Pool + 62) == 3);
}

// CHECK: reached the end
int main() {
  neighbour(), gaps(), nested(), throughMemory(), right(), graph();
  fputs("reached the end\n", stderr);
}
