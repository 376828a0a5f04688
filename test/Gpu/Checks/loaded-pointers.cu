// Pointers that a kernel loads are looked up, and judged like any other.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

struct Row {
  int Size;
  int *Data;
};
__constant__ int *Named;
struct Rows {
  Row Each[3];
};

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel viaTable(
// CHECK-NEXT:   loaded-pointers.cu:[[@LINE+3]]:
// CHECK-NEXT:   block (1,0,0) wrote element 4 of the buffer that Table leads to, which has 4 (0 bytes past the end)
// CHECK-NEXT:   16 bytes on device 0, allocated at
KERNEL viaTable(const Row *Table) { Table[blockIdx.x].Data[Table[blockIdx.x].Size] = 1; }
// CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel viaConstant(
// CHECK:        read element -1 of the buffer that Named leads to, which has 4 (4 bytes before the start)
KERNEL viaConstant(int *Out, int I) { *Out = Named[I]; }
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel viaParameter(
// CHECK:        block (2,0,0) wrote element 2 of {{.*}}, which has 2
KERNEL viaParameter(Rows All) { All.Each[blockIdx.x].Data[2] = 1; }
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel viaInteger(
// CHECK:        wrote element 4 of {{.*}}, which has 4
KERNEL viaInteger(const size_t *Address) { reinterpret_cast<int *>(*Address)[4] = 1; }
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel intoNeighbour(
KERNEL intoNeighbour(int **Slot, long Distance) { (*Slot)[Distance] = 7; }
void overruns() {
  viaTable<<<2, 1>>>(holding<Row>({{3, zeros(4)}, {4, zeros(4)}}));
  finish();
  int *Four = zeros(4), *Neighbour = holding({42});
  OK(cudaMemcpyToSymbol(Named, &Four, sizeof Four));
  viaConstant<<<1, 1>>>(zeros(1), opaque(-1));
  finish();
  viaParameter<<<3, 1>>>({{{0, zeros(3)}, {0, zeros(3)}, {0, zeros(2)}}});
  finish();
  viaInteger<<<1, 1>>>(slotWith(size_t(Four)));
  finish();
  intoNeighbour<<<1, 1>>>(slotWith(Four), Neighbour - Four);
  REQUIRE(fetch(Neighbour) == 42);
}

struct Link {
  Link *Next;
  int Value;
};
// CHECK:      gpubounds: null-pointer read of 4 bytes in kernel walk(
// CHECK:        used byte 8 of
KERNEL walk(const Link *At, int Steps, int *Out) {
  for (int I = 0; I < Steps; ++I)
    At = At->Next;
  *Out = At->Value;
}
void list() {
  Link *Head = holding<Link>({{holding<Link>({{nullptr, 5}}), 0}});
  int *Out = zeros(1);
  walk<<<1, 1>>>(Head, opaque(1), Out);
  REQUIRE(fetch(Out) == 5);
  walk<<<1, 1>>>(Head, opaque(2), Out);
  finish();
}

// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel reused(
// CHECK:        freed by cudaFree at {{.*}}loaded-pointers.cu:[[@LINE+11]]
KERNEL reused(int **Slot) { **Slot = 1; }
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel tooLargeToKeep(
KERNEL tooLargeToKeep(int **Slot) { **Slot = 1; }
// CHECK:      gpubounds: use-after-free write of 4 bytes in kernel inStream(
// CHECK:        freed by cudaFreeAsync at
KERNEL inStream(int **Slot) { **Slot = 1; }
void freed() {
  int *Old = zeros(32), **Slot = slotWith(Old);
  reused<<<1, 1>>>(Slot);
  // That launch came before the free, and so is right.
  OK(cudaFree(Old));
  int *Fresh = zeros(32);
  reused<<<1, 1>>>(Slot);
  REQUIRE(fetch(Fresh) == 0);

  Slot = slotWith(Old = zeros(32 << 20));
  OK(cudaFree(Old));
  tooLargeToKeep<<<1, 1>>>(Slot);
  finish();

  OK(cudaMallocAsync(&Old, 128, nullptr));
  Slot = slotWith(Old);
  inStream<<<1, 1>>>(Slot);
  OK(cudaFreeAsync(Old, nullptr));
  OK(cudaMallocAsync(&Fresh, 128, nullptr));
  finish();
  inStream<<<1, 1>>>(Slot);
  finish();
}

// None of these is a fault.
KERNEL put(int **Slot, long I) { (*Slot)[I] = 3; }
KERNEL ownArrays(int *Out, int Which) {
  __shared__ int Tile[4];
  int Local[4] = {};
  int *volatile Choices[] = {Tile, Local};
  Choices[Which][3] = 6;
  *Out = Choices[Which][3];
}
void right() {
  // End pointers, with padding and without.
  for (long Count : {128, 1 << 18}) {
    int *A = zeros(Count);
    zeros(Count);
    put<<<1, 1>>>(slotWith(A + Count), -1);
    REQUIRE(fetch(A + Count - 1) == 3);
  }
  // A pointer that was stored while it lay in another buffer.
  int *Other = zeros(64), *Own = zeros(64);
  put<<<1, 1>>>(slotWith(Other + 5), Own - (Other + 5));
  REQUIRE(fetch(Own) == 3);
  for (int Which : {0, 1}) {
    ownArrays<<<1, 1>>>(Own, Which);
    REQUIRE(fetch(Own) == 6);
  }
  // The table keeps up with many allocations, in several streams.
  cudaStream_t Streams[2];
  for (cudaStream_t &Stream : Streams)
    OK(cudaStreamCreate(&Stream));
  for (int I = 1; I <= 300; ++I) {
    int *A = zeros(I * 7), **Slot = slotWith(A);
    put<<<1, 1, 0, Streams[I % 2]>>>(Slot, I * 7 - 1);
    REQUIRE(fetch(A + I * 7 - 1) == 3);
    OK(cudaFree(A));
  }
}

// Busy streams that end must not use up the room for tables.
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel afterStreams(
KERNEL afterStreams(int **Slot) { (*Slot)[4] = 1; }

void busyStreams() {
  for (int I = 0; I < 3000; ++I)
    zeros(1);
  for (int I = 0; I < 60; ++I) {
    cudaStream_t Stream;
    OK(cudaStreamCreate(&Stream));
    int **Slot = slotWith(zeros(4));
    for (int Launch = 0; Launch < 12; ++Launch)
      put<<<1, 1, 0, Stream>>>(Slot, 3);
    OK(cudaStreamSynchronize(Stream));
    OK(cudaStreamDestroy(Stream));
  }
  afterStreams<<<1, 1>>>(slotWith(zeros(4)));
  finish();
}

// CHECK: reached the end
int main() {
  overruns();
  list();
  freed();
  right();
  busyStreams();
  fputs("reached the end\n", stderr);
}
