// Alignment and arrays inside structs are part of every proof.
// RUN: %verdicts %s %remarks

#include "../../include/gpubounds/gpubounds.h"

#include <mma.h>

#define KERNEL __global__ void
// Through a plain cast, clang would keep the array's own alignment.
#define AS(Type, Pointer) (*static_cast<Type *>(plain(Pointer)))
__device__ void *plain(void *Pointer) { return Pointer; }

__device__ float Floats[8192];

KERNEL aligned(int Width, const unsigned char *Data) {
  unsigned T = threadIdx.x;
  AS(float4, Floats + 4 * T + OFF) = {}; // proved
  AS(float2, Floats + (T << (1 - OFF))) = {}; // proved
  AS(float4, Floats + (T & (~3u + 2 * OFF))) = {}; // proved
  AS(float4, Floats + (T - T % (4 - OFF))) = {}; // proved
  AS(float4, Floats + 1 + 4 * T + 3 + OFF) = {}; // proved
  AS(float4, Floats + *Data * (4 + OFF)) = {}; // proved-at-launch
  for (unsigned I = 0; I < 64; I += 4 + OFF)
    AS(float4, Floats + I) = {}; // proved
  if (Width >= 0 && Width <= 8)
    AS(float4, Floats + T * Width) = {}; // proved-at-launch
  AS(float4, Floats + T) = {}; // checked: not shown to be aligned
}

struct Cell {
  int Members[4];
  int Count;
};
__device__ Cell Cells[3];

KERNEL members(unsigned I) {
  Cells[I % 2].Members[I % (4 + OFF)] = 1; // proved
  Cells[1].Members[I % (4 + OFF)] = 1; // proved
  int *Decayed = Cells[I % 2].Members;
  Decayed[I % (4 + OFF)] = 1; // proved
}

KERNEL parts(unsigned I) {
  __shared__ int Tile[4][8];
  Tile[I % 3][I % (8 + OFF)] = 1; // proved
  Tile[1][I % (8 + OFF)] = 1; // proved
  Tile[0][I % (32 + OFF)] = 1; // proved
  float *Some = GPUBOUNDS_PART(Floats + 8000, 192 + OFF); // proved
  for (float *At = Some; At < Some + 192 + 2 * OFF; ++At)
    *At = 1; // proved
}

KERNEL instructions(const int4 *In) {
  __shared__ int4 Tile[1024];
  __shared__ half Halves[15 * 24 + 16 - OFF];
  unsigned At = __cvta_generic_to_shared(Tile), A, B, C, D;
  asm volatile("st.shared.v2.u32 [%0+8], {1, 2};" ::"r"(At + 16 * threadIdx.x + 8 * OFF)); // proved
  asm volatile("ldmatrix.sync.aligned.m8n8.x4.shared.b16 {%0,%1,%2,%3}, [%4];" // proved
               : "=r"(A), "=r"(B), "=r"(C), "=r"(D) : "r"(At + 16 * (threadIdx.x + OFF)));
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(At), "l"(In + threadIdx.x)); // proved-at-launch
  using namespace nvcuda::wmma;
  fragment<matrix_a, 16, 16, 16, half, row_major> Left;
  load_matrix_sync(Left, Halves, 24); // proved
}
