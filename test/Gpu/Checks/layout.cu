// Alignment, and arrays inside structs.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

// CHECK:      gpubounds: misaligned write of 16 bytes in kernel shifted(
// CHECK-NEXT:   layout.cu:[[@LINE+2]]:
// CHECK-NEXT:   used byte 0 of Y, at an address that is 8 past a multiple of 16
KERNEL shifted(float *Y) { *reinterpret_cast<float4 *>(Y) = {1, 2, 3, 4}; }
// CHECK:      gpubounds: misaligned read of 8 bytes in kernel oddRows(
// CHECK:        thread (1,0,0) of block (0,0,0) used byte 20 of X, at an address that is 4 past a multiple of 8
KERNEL oddRows(float2 *Out, const float *X, int Width) {
  Out[threadIdx.x] = *reinterpret_cast<const float2 *>(X + threadIdx.x * Width);
}
// CHECK:      gpubounds: misaligned write of 8 bytes in kernel carved(
// CHECK:        used byte 12 of Bytes, at an address that is 4 past a multiple of 8
KERNEL carved(int Count) {
  extern __shared__ char Bytes[];
  auto *Ints = reinterpret_cast<volatile int *>(Bytes);
  Ints[Count - 1] = 1;
  *reinterpret_cast<volatile double *>(Ints + Count) = 1;
}
// CHECK:      gpubounds: misaligned atomic update of 4 bytes in kernel onData(
KERNEL onData(char *Bytes, const int *At) { atomicAdd(reinterpret_cast<int *>(Bytes + *At), 1); }

struct __attribute__((packed)) Packed {
  char Tag;
  int Value;
};
KERNEL needsNone(char *Bytes, int Value) {
  reinterpret_cast<Packed *>(Bytes)[1].Value = Value;
  memcpy(Bytes, &Value, sizeof Value);
  __shared__ char Tile[40];
  char *Start = Tile + 1;
  Start += -reinterpret_cast<uintptr_t>(Start) % 16;
  *reinterpret_cast<volatile double *>(Start) = 1;
}

void alignment() {
  float *Y = zeros<float>(64);
  shifted<<<1, 1>>>(Y + 4);
  oddRows<<<1, 2>>>(zeros<float2>(2), Y, 6);
  carved<<<1, 1, 24>>>(4);
  onData<<<1, 1>>>(zeros<char>(9) + 1, holding({3}));
  needsNone<<<1, 1>>>(zeros<char>(11) + 1, 7);
  finish();
  shifted<<<1, 1>>>(Y + opaque(2));
  finish();
  oddRows<<<1, 2>>>(zeros<float2>(2), Y, opaque(5));
  finish();
  carved<<<1, 1, 24>>>(opaque(3));
  finish();
  onData<<<1, 1>>>(zeros<char>(9), holding({3}));
  finish();
}

struct Cell {
  int Members[4];
  int Count;
};
struct Wrapped {
  struct {
    short Values[2][2];
  } Inner;
  int After;
};
__device__ void enlist(Cell &C, int I) { C.Members[I] = 1; }

KERNEL members(int Which, Cell *Cells, int I) {
  __shared__ Wrapped Block;
  switch (Which) {
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel members(
  // CHECK-NEXT:   C.Members[I] = 1;
  // CHECK-NEXT:   wrote element 4 of Cell::Members, which has 4 (0 bytes past the end), at byte 16 of Cells
  case 0: enlist(*Cells, I); break;
  // CHECK:      gpubounds: out-of-bounds read of 4 bytes in kernel members(
  // CHECK:        read element -1 of Cell::Members
  case 1: Cells->Count = Cells[1].Members[3 - I]; break;
  // CHECK:      gpubounds: out-of-bounds write of 2 bytes in kernel members(
  // CHECK:        wrote element 4 of Values, {{.*}}, at byte 8 of Block
  case 2: Block.Inner.Values[I / 2][0] = 1; break;
  }
}

struct Message {
  int Size;
  int Words[1];
};
struct alignas(16) PaddedMessage {
  int Size;
  int Words[1];
};
struct Pair {
  float Low[2], High[2];
};
union Either {
  int Few[2];
  int Many[8];
};
KERNEL beyondByDesign(Message *M, PaddedMessage *P, Pair *Both, Either *U, int I) {
  M->Words[I] = P->Words[I] = U->Few[I] = 1;
  memset(Both->Low, 0, sizeof(Pair));
  *reinterpret_cast<float4 *>(Both[1].Low) = {1, 2, 3, 4};
  reinterpret_cast<Pair *>(Both->Low)->High[1] = 5;
}

void structs() {
  beyondByDesign<<<1, 1>>>(zeros<Message>(4), zeros<PaddedMessage>(2), zeros<Pair>(2), zeros<Either>(1), 5);
  for (int I : {3, 4})
    for (int Which = 0; Which < 3; ++Which) {
      members<<<1, 1>>>(opaque(Which), zeros<Cell>(2), opaque(I));
      finish();
    }
}

// CHECK: reached the end
int main() {
  alignment();
  structs();
  fputs("reached the end\n", stderr);
}
