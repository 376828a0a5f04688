// The variants of a kernel that calls a __noinline__ function many times keep
// those calls. Right launches run as they would without that, and their twins,
// which are one element short, are reported.
// DEFINE: %{options} = env GPUBOUNDS_OPTIONS=trace=1:halt_on_error=0:cache_mb=0
// RUN: %build -O2 %s -o %t -Rpass=gpubounds 2> %t.remarks
// RUN: FileCheck %s --check-prefix=KEPT --implicit-check-not='call, in kernel member' \
// RUN:   --implicit-check-not='call, in kernel held' --implicit-check-not='call, in kernel table' < %t.remarks
// RUN: %{options}:solver=0 %t right 2>&1 | FileCheck %s --check-prefix=RIGHT --implicit-check-not=gpubounds:
// RUN: %{options}:solver=0 not %t wrong 2>&1 | FileCheck %s --implicit-check-not=failed:
// RUN: %{options}:solver_wait=1 not %t wrong 2>&1 | FileCheck %s --implicit-check-not='trace: original'
// RUN: %{options}:solver_wait=1 not %t skewed 2>&1 | FileCheck %s --check-prefix=SKEWED
// RUN: %{options}:solver=0 %t strict 2>&1 | FileCheck %s -DRAN=full --check-prefix=STRICT --implicit-check-not=gpubounds:
// RUN: %{options}:solver_wait=1 %t strict 2>&1 | FileCheck %s -DRAN=original --check-prefix=STRICT --implicit-check-not=gpubounds:

#include "../Inputs/Helpers.h"

#define FOUR(Call, K) Call(K) Call((K + 1)) Call((K + 2)) Call((K + 3))
#define SIXTEEN(Call, K)                                                       \
  FOUR(Call, K) FOUR(Call, K + 4) FOUR(Call, K + 8) FOUR(Call, K + 12)
#define EACH(Call)                                                             \
  SIXTEEN(Call, 0) SIXTEEN(Call, 16) SIXTEEN(Call, 32) SIXTEEN(Call, 48)
constexpr int Calls = 64;

// It only makes its callers large.
__device__ int mix(unsigned V) {
#define STIR(K) V = V * V ^ V >> (K);
  SIXTEEN(STIR, 1);
  return V;
}

struct Shape {
  int Width, Step, Only;
};

// Inlined, it meets the kernel's buffers and fields in another order.
__device__ __noinline__ void addRow(int *Y, const int *X, const Shape &S,
                                    int Row) {
  for (int I = threadIdx.x; I < S.Width; I += blockDim.x) {
    int Term = X[I * S.Step];
    if (S.Only < 0 || I == S.Only)
      Y[Row * S.Width + I] = mix(mix(Term));
  }
}
// KEPT:   proved-at-launch: call, in kernel rows(
// RIGHT:  trace: original rows(
// STRICT: trace: [[RAN]] rows(
// CHECK:      out-of-bounds write of 4 bytes in kernel rows(
// CHECK-NEXT:   repeated-calls.cu:[[@LINE-7]]:
// CHECK-NEXT:   wrote element 127 of Y, which has 127
// CHECK:      out-of-bounds read of 4 bytes in kernel rows(
// CHECK-NEXT:   repeated-calls.cu:[[@LINE-12]]:
// CHECK-NEXT:   read element 14 of X, which has 14
// SKEWED: misaligned read of 4 bytes in kernel rows(
#define ADD_ROW(K) addRow(Y, X, S, K);
KERNEL rows(int *Y, const int *X, Shape S) { SIXTEEN(ADD_ROW, 0) }

__device__ __noinline__ void follow(int *Y, const int *X, int I) {
  Y[X[I]] = mix(I);
}
// KEPT:  checked: call, in kernel scatter(
// RIGHT: trace: residual scatter(
// CHECK:      out-of-bounds write of 4 bytes in kernel scatter(
// CHECK-NEXT:   repeated-calls.cu:[[@LINE-5]]:
// CHECK-NEXT:   wrote element 4 of Y, which has 4
#define FOLLOW(K) follow(Y, X, threadIdx.x + K);
KERNEL scatter(int *Y, const int *X) { EACH(FOLLOW) }

// A call would lose the bounds of these three, so they stay inlined.

struct Pair {
  int First[Calls], Second;
};
__device__ __noinline__ void put(int *Y, int I) { Y[I] = mix(I); }
// RIGHT: trace: residual member(
// CHECK: write of 4 bytes in kernel member(
#define PUT(K) put(P->First, From + K);
KERNEL member(Pair *P, int From) { EACH(PUT) }

struct Holder {
  int *Data;
};
__device__ __noinline__ void putHeld(const Holder &H, int I) {
  H.Data[I] = mix(I);
}
// RIGHT: trace: residual held(
// CHECK: out-of-bounds write of 4 bytes in kernel held(
#define PUT_HELD(K) putHeld(H, From + K);
KERNEL held(int From) {
  __shared__ int Tile[Calls];
  Holder H{Tile};
  EACH(PUT_HELD)
}

// RIGHT: trace: residual table(
// CHECK: out-of-bounds write of 4 bytes in kernel table(
#define PUT_EITHER(K) putOther(Both[From & 1], From + K);
__device__ __noinline__ void putOther(int *Y, int I) { Y[I] = mix(I); }
KERNEL table(int From) {
  __shared__ int Even[Calls], Odd[Calls], *Both[2];
  Both[0] = Even, Both[1] = Odd;
  EACH(PUT_EITHER)
}

constexpr Shape Usual{8, 2, -1};

static void others(int Short) {
  std::vector<int> Indices(Calls, 4);
  scatter<<<1, 1>>>(zeros(5 - Short), holding(Indices));
  member<<<1, 1>>>(zeros<Pair>(1), opaque(Short));
  // The solver may report the next before its launch.
  finish();
  held<<<1, 1>>>(opaque(Short));
  finish();
  table<<<1, 1>>>(opaque(Short));
  finish();
}

static void right() {
  rows<<<1, 4>>>(zeros(16 * 8), zeros(15), Usual);
  others(0);
}

static void wrong() {
  rows<<<1, 4>>>(zeros(16 * 8 - 1), zeros(15), Usual);
  finish();
  rows<<<1, 4>>>(zeros(16 * 8), zeros(14), Usual);
  finish();
  others(1);
}

static void skewed() {
  rows<<<1, 4>>>(zeros(16 * 8), (int *)(zeros<char>(64) + 2), Usual);
  finish();
}

// It writes nothing, which its contract does not see.
static void strict() {
  rows<<<1, 4>>>(zeros(1), zeros(15), Shape{8, 2, 8});
  finish();
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(right), SCENARIO(wrong),
                                  SCENARIO(skewed), SCENARIO(strict)});
}
