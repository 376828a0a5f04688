// Rows, declared parts and spans have bounds of their own.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// DEFINE: %{flags} = -I%prefix/include -isystem%toolkit/include/cccl -w
// RUN: %build -O0 %{flags} %s -o %t && %{check}
// RUN: %build -O2 %{flags} %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <cuda/std/mdspan>
#include <cuda/std/span>
#include <gpubounds/gpubounds.h>

// CHECK: the right ones are over

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel row(
// CHECK:   wrote element 8 of its row, which has 8 (0 bytes past the end), at byte 32 of Tile
KERNEL row(int Over) {
  __shared__ int Tile[4][8];
  Tile[threadIdx.x][7 + Over] = 1;
}
// CHECK: gpubounds: out-of-bounds atomic update of 4 bytes in kernel fixedRow(
// CHECK:   element -1 of its row
KERNEL fixedRow(int Over) {
  __shared__ int Tile[4][8];
  atomicAdd(&Tile[1][-Over], 1);
}
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel plane(
// CHECK:   wrote element 6 of its row, which has 6
KERNEL plane(int (*Planes)[2][3], int Over) { Planes[threadIdx.x][0][5 + Over] = 1; }

KERNEL flattened(int Twelve) {
  __shared__ alignas(16) int Tile[4][8];
  int Row = threadIdx.x + 1, *From = Tile[Row];
  Tile[0][Twelve] = (&Tile[Row][2])[Twelve] = From[Twelve] = 1;
  *reinterpret_cast<int4 *>(&Tile[Row][Twelve]) = {};
  memset(&Tile[Row][0], 0, Twelve * sizeof(int));
  (*reinterpret_cast<int(*)[16]>(Tile[Row]))[Twelve] = 1;
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel carved(
// CHECK:   wrote element 5 of its part, which has 5 (0 bytes past the end), at byte 20 of Room
KERNEL carved(int Count, int Over) {
  extern __shared__ int Room[];
  int *Keys = GPUBOUNDS_PART(Room, Count), *Values = GPUBOUNDS_PART(Room + Count, Count);
  Values[Count - 1] = Keys[Count - 1 + Over] = 1;
}
// CHECK: gpubounds: out-of-bounds part of 24 bytes in kernel tooLarge(
// CHECK:   took elements 5 to 10 of Y, which has 10
KERNEL tooLarge(int *Y, int Over) { *GPUBOUNDS_PART(Y + 5, 5 + Over) = 1; }
// CHECK: gpubounds: out-of-bounds part of 12 bytes in kernel inPart(
KERNEL inPart(int *Y, int Over) {
  int *Outer = GPUBOUNDS_PART(Y, 4);
  *GPUBOUNDS_PART(Outer + 2, 2 + Over) = 1;
}
struct Record {
  int Values[2], After[4];
};
// CHECK: gpubounds: out-of-bounds part of 12 bytes in kernel inMember(
KERNEL inMember(Record *R, int Over) { *(Over ? GPUBOUNDS_PART(R->Values, 3) : GPUBOUNDS_PART(R->Values, 2)) = 1; }
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel inLocal(
// CHECK:   read element 2 of its part, which has 2
KERNEL inLocal(int *Y, int Over) {
  int All[4] = {1, 2, 3, 4};
  const int *Low = GPUBOUNDS_PART(All, 2);
  *Y = Over ? Low[2] : Low[1];
}
// CHECK: gpubounds: out-of-bounds write of 16 bytes in kernel either(
KERNEL either(int *Y, int Which, int Over) {
  int *Half = Which ? GPUBOUNDS_PART(Y, 4) : GPUBOUNDS_PART(Y + 4, 4);
  reinterpret_cast<int4 *>(Half)[Over] = {};
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel spans(
// CHECK:   wrote element 4 of the span, which has 4
KERNEL spans(cuda::std::span<int> Some, int Over) { Some[3 + Over] = 1; }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel fixedSpan(
// CHECK:   wrote element 2 of the span, which has 2
KERNEL fixedSpan(int *Y, int Over) { cuda::std::span<int, 2>(Y, 2)[1 + Over] = 1; }
using Matrix = cuda::std::mdspan<int, cuda::std::extents<int, 2, cuda::std::dynamic_extent>>;
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel columns(
// CHECK:   wrote element 3 of dimension 1 of the mdspan, which has 3
KERNEL columns(Matrix M, int Over) { M(0, 2 + Over) = 1; }
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel rows(
// CHECK:   wrote element 2 of dimension 0 of the mdspan, which has 2
KERNEL rows(Matrix M, int Over) { M(1 + Over, 0) = 1; }

void launchAll(int Over) {
  int *Y = zeros(10);
  row<<<1, 1>>>(Over), finish();
  fixedRow<<<1, 1>>>(Over), finish();
  plane<<<1, 1>>>(reinterpret_cast<int(*)[2][3]>(Y), Over), finish();
  flattened<<<1, 1>>>(12), finish();
  carved<<<1, 1, 40>>>(5, Over), finish();
  tooLarge<<<1, 1>>>(Y, Over), finish();
  inPart<<<1, 1>>>(Y, Over), finish();
  inMember<<<1, 1>>>(zeros<Record>(1), Over), finish();
  inLocal<<<1, 1>>>(Y, Over), finish();
  either<<<1, 1>>>(Y, 1, Over), finish();
  spans<<<1, 1>>>({Y, 4}, Over), finish();
  fixedSpan<<<1, 1>>>(Y, Over), finish();
  columns<<<1, 1>>>(Matrix(Y, 3), Over), finish();
  rows<<<1, 1>>>(Matrix(Y, 3), Over), finish();
}

int main() {
  launchAll(opaque(0));
  fputs("the right ones are over\n", stderr);
  launchAll(opaque(1));
}
