// Loops are proved by induction. OFF is 1 in each line's off-by-one twin.
// RUN: %verdicts %s %remarks

#define KERNEL __global__ void

__device__ int A[64], Large[100000], Square[8][8], Packed[36];

KERNEL counted(int N) {
  for (int I = 0; I < 64 + OFF; ++I)
    A[I] = 1; // proved
  for (int I = 63; I >= -OFF; --I)
    A[I] = 2; // proved
  for (unsigned I = 64 + OFF; I-- > 0;)
    A[I] = 3; // proved
  for (int I = 0; I != 64 + OFF; ++I)
    A[I] = 4; // proved
  for (int I = 0; I < N && I < 64 + OFF; ++I)
    A[I] = 5; // proved
  // No amount of unrolling reaches the twin's fault.
  for (int I = 0; I < 100000 + OFF; ++I)
    Large[I] = 6; // proved
}

KERNEL otherShapes(const int *Stop) {
  int I = 0;
  do
    A[I] = 1; // proved
  while (++I < 64 + OFF);
  for (int J = 0;; ++J) {
    if (J >= 64 + OFF || Stop[J])
      break;
    A[J] = 2; // proved
  }
  for (int *P = A; P < A + 64 + OFF; ++P)
    *P = 3; // proved
  for (int J = 0, K = OFF; J < 22; ++J, K += 3)
    A[K] = 4; // proved
}

KERNEL nested() {
  for (int I = 0; I < 8; ++I)
    for (int J = 0; J < 8 + OFF; ++J) {
      Square[I][J] = 1; // proved
      A[I * 8 + J] = 2; // proved
    }
}

KERNEL triangular() {
  for (int I = 0; I < 8; ++I)
    for (int J = 0; J <= I + OFF; ++J) {
      Square[I][J] = 1; // proved
      Packed[I * (I + 1) / 2 + J] = 2; // proved
    }
  for (int I = 0; I < 64; ++I)
    for (int J = I + 1; J < 64 + OFF; ++J)
      A[J] = 3; // proved
}

KERNEL strided() {
  for (int I = 0; I < 64; I += 4)
    A[I + 3 + OFF] = 1; // proved
  for (int I = threadIdx.x; I < 64 + OFF; I += blockDim.x)
    A[I] = 2; // proved
}

KERNEL halving() {
  for (unsigned S = 32; S > 0; S >>= 1)
    if (threadIdx.x < S + OFF)
      A[threadIdx.x + S] = 1; // proved
  for (int S = 63 + OFF; S > 0; S /= 2)
    A[S] = 2; // proved
}

KERNEL doubling() {
  for (int S = 1; S < 64 + OFF; S *= 2)
    A[S] = 1; // proved
  for (unsigned S = 1; S < 64; S <<= 1)
    if (threadIdx.x + OFF >= S && threadIdx.x < 64)
      A[threadIdx.x - S] = 2; // proved
}

KERNEL gridStride(float *Y, int N) {
  size_t First = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
  for (size_t I = First; I < 64 + OFF; I += size_t(gridDim.x) * blockDim.x)
    A[I] = 1; // proved
  for (int I = First; I < N; I += gridDim.x * blockDim.x)
    Y[I] = 2; // proved-at-launch
}

KERNEL tiles() {
  __shared__ volatile float Tile[16][16];
  if (threadIdx.x >= 16 || threadIdx.y >= 16)
    return;
  for (int K = 0; K < 16 + OFF; ++K) {
    Tile[threadIdx.y][K] = 1; // proved
    Tile[K][threadIdx.x] = 2; // proved
  }
}

KERNEL dependsOnData(const int *Next, const int *Rows, float *Y) {
  for (int I = 0; I < 64; I += Next[0])
    A[I] = 1; // checked
  for (int I = Rows[0]; I < Rows[1]; ++I)
    Y[I] = 2; // checked
}
