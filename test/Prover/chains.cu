// A bound at the end of a long chain rests on those of its links.
// RUN: %remarks -O2 %s 2>&1 | FileCheck %s

#define FOUR(Link) Link Link Link Link

// Each link adds at most one.
template <int Size> __device__ void climb(const unsigned char *X) {
  __shared__ int Tile[Size];
  int I = threadIdx.x;
  FOUR(FOUR(I = min(I + 1, int(*X)); if (I >= int(threadIdx.x)) Tile[I - threadIdx.x] = 1;))
}

// CHECK: proved: write of 4 bytes in Tile, in kernel fits(
__global__ void fits(const unsigned char *X) { climb<17>(X); }
// CHECK: checked: write of 4 bytes in Tile, in kernel oneShort(
__global__ void oneShort(const unsigned char *X) { climb<16>(X); }
