// Functions that cannot be inlined are checked against their callers' objects.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

__device__ int visit(int *Seen, int Node, int Last) {
  if (Node > Last)
    return 0;
  int Below = visit(Seen, 2 * Node + 1, Last) + visit(Seen, 2 * Node + 2, Last);
  return Seen[Node] = Below + 1;
}
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel tree(
// CHECK-NEXT:   functions.cu:[[@LINE-3]]:
// CHECK-NEXT:   wrote element 15 of Seen, which has 15 (0 bytes past the end)
// CHECK-NEXT:   Seen: 60 bytes on device 0, allocated at
KERNEL tree(int *Seen, int Last) { visit(Seen, 0, Last); }

__device__ void odd(char *Marks, int Left);
__device__ void even(char *Marks, int Left) {
  if (Left)
    odd(Marks + 1, Left - 1);
  *Marks = 2;
}
__device__ void odd(char *Marks, int Left) {
  if (Left)
    even(Marks + 1, Left - 1);
  *Marks = 1;
}
// CHECK:      gpubounds: out-of-bounds write of 1 byte in kernel mutual(
// CHECK:        wrote element 6 of Tile, which has 6
// CHECK-NEXT:   Tile: 6 bytes of shared memory
KERNEL mutual(int Depth, int *Out) {
  __shared__ char Tile[6];
  even(Tile, Depth);
  *Out = Tile[5];
}

// This goes deeper than the checked copies may.
__device__ int depthOf(const int *Values, int Left) {
  volatile int Here = *Values;
  return Left ? depthOf(Values, Left - 1) + Here : 0;
}
KERNEL deep(int *Values, int Depth) { Values[1] = depthOf(Values, Depth); }

void recursion() {
  int *Seen = zeros(15);
  tree<<<1, 1>>>(Seen, 14);
  REQUIRE(fetch(Seen) == 15);
  mutual<<<1, 1>>>(5, Seen);
  REQUIRE(fetch(Seen) == 1);
  tree<<<1, 1>>>(Seen, opaque(15));
  finish();
  mutual<<<1, 1>>>(opaque(6), Seen);
  finish();
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 16384));
  deep<<<1, 1>>>(Seen = holding({1, 0}), 150);
  REQUIRE(fetch(Seen + 1) == 150);
}

__device__ void low(int *Y, int I) { Y[I - 1] = 1; }
__device__ void high(int *Y, int I) { Y[I + 1] = 2; }
__device__ void (*Operations[])(int *, int) = {low, high};
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel viaPointer(
// CHECK-NEXT:   functions.cu:[[@LINE-3]]:
// CHECK-NEXT:   wrote element 4 of Y, which has 4
KERNEL viaPointer(int *Y, int Which, int I) { Operations[Which](Y, I); }

struct Shape {
  __device__ virtual int corner(const int *All) const = 0;
};
struct Triangle : Shape {
  __device__ int corner(const int *All) const override { return All[2]; }
};
struct Square : Shape {
  __device__ int corner(const int *All) const override { return All[3]; }
};
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel viaVirtual(
// CHECK-NEXT:   functions.cu:[[@LINE-3]]:
// CHECK-NEXT:   read element 3 of Corners, which has 3
KERNEL viaVirtual(int *Corners, bool IsSquare) {
  Triangle Three;
  Square Four;
  Shape *volatile Chosen = IsSquare ? static_cast<Shape *>(&Four) : &Three;
  *Corners = Chosen->corner(Corners);
}

void indirection() {
  int *Y = zeros(4), *Corners = holding({0, 0, 9});
  viaPointer<<<1, 1>>>(Y, 0, 4);
  REQUIRE(fetch(Y + 3) == 1);
  viaVirtual<<<1, 1>>>(Corners, false);
  REQUIRE(fetch(Corners) == 9);
  viaPointer<<<1, 1>>>(Y, opaque(1), opaque(3));
  finish();
  viaVirtual<<<1, 1>>>(Corners, opaque(true));
  finish();
}

// CHECK: reached the end
int main() {
  recursion();
  indirection();
  fputs("reached the end\n", stderr);
}
