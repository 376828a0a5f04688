// WMMA, cp.async and ldmatrix, which the double lacks. They need sm_80.
// REQUIRES: gpu
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}

#include "../Inputs/Helpers.h"

#include <mma.h>

using namespace nvcuda::wmma;

// CHECK:      gpubounds: out-of-bounds read of 752 bytes in kernel tile(
// CHECK-NEXT:   tensor-cores.cu:[[@LINE+9]]:
// CHECK-NEXT:   read elements 0 to 375 of A, which has 375
// CHECK:      gpubounds: out-of-bounds write of 1024 bytes in kernel tile(
KERNEL tile(const half *A, float *Out, unsigned Stride) {
  fragment<matrix_a, 16, 16, 16, half, row_major> Left;
  fragment<matrix_b, 16, 16, 16, half, col_major> Right;
  fragment<accumulator, 16, 16, 16, float> Sum;
  fill_fragment(Sum, 1);
  fill_fragment(Right, 0);
  load_matrix_sync(Left, A, Stride);
  mma_sync(Sum, Left, Right, Sum);
  store_matrix_sync(Out, Sum, 16, mem_row_major);
}
void tiles() {
  float *Out = zeros<float>(256);
  tile<<<1, 32>>>(zeros<half>(376), Out, 24);
  REQUIRE(fetch(Out + 255) == 1);
  tile<<<1, 32>>>(zeros<half>(375), zeros<float>(255), opaque(24));
  finish();
}

// CHECK:      gpubounds: out-of-bounds read of 12 bytes in kernel stage(
// CHECK:      gpubounds: out-of-bounds write of 16 bytes in kernel intoTile(
// CHECK:        wrote element 32 of Tile, which has 32
KERNEL stage(const int *In, int *Out, int Last) {
  __shared__ int4 Tile[32];
  unsigned To = __cvta_generic_to_shared(Tile);
  asm volatile("cp.async.cg.shared.global [%0], [%1], 16, %2;" ::"r"(To + 16 * threadIdx.x),
               "l"(In + 4 * threadIdx.x), "r"(threadIdx.x == 31 ? Last : 16));
  asm volatile("cp.async.wait_all;" ::: "memory");
  Out[threadIdx.x] = Tile[threadIdx.x].x;
}
KERNEL intoTile(const int4 *In, int I) {
  __shared__ int4 Tile[32];
  asm volatile("cp.async.ca.shared.global [%0], [%1], %2;" ::"l"(__cvta_generic_to_shared(Tile + I)), "l"(In), "n"(16));
  asm volatile("cp.async.wait_all;" ::: "memory");
}
void copies() {
  int *Out = zeros(32);
  stage<<<1, 32>>>(holding(std::vector<int>(126, 5)), Out, 8);
  REQUIRE(fetch(Out + 31) == 5);
  stage<<<1, 32>>>(zeros(124), Out, 0);
  intoTile<<<1, 1>>>(zeros<int4>(1), 31);
  finish();
  stage<<<1, 32>>>(zeros(126), Out, opaque(12));
  finish();
  intoTile<<<1, 1>>>(zeros<int4>(1), opaque(32));
  finish();
}

// Only the first 16 lanes give an address.
// CHECK:      gpubounds: out-of-bounds read of 16 bytes in kernel matrices(
// CHECK:        thread (15,0,0) of block (0,0,0) read element 16 of Rows, which has 16
KERNEL matrices(unsigned *Out, int First) {
  __shared__ int4 Rows[16];
  Rows[threadIdx.x % 16] = {1, 1, 1, 1};
  __syncthreads();
  unsigned From = __cvta_generic_to_shared(Rows + First + threadIdx.x), A, B;
  asm volatile("ldmatrix.sync.aligned.m8n8.x2.shared.b16 {%0, %1}, [%2];" : "=r"(A), "=r"(B) : "r"(From));
  Out[threadIdx.x] = A + B;
}
void rows() {
  unsigned *Out = zeros<unsigned>(32);
  matrices<<<1, 32>>>(Out, 0);
  REQUIRE(fetch(Out + 31) == 2);
  matrices<<<1, 32>>>(Out, opaque(1));
  finish();
}

// CHECK: reached the end
int main() {
  tiles();
  copies();
  rows();
  fputs("reached the end\n", stderr);
}
