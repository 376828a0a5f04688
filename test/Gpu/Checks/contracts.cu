// Buffers of exactly the right size run the original kernel. Each twin, with
// one element fewer, runs the full variant and is reported.
// DEFINE: %{options} = env GPUBOUNDS_OPTIONS=trace=1:halt_on_error=0:solver=0
// RUN: %build -O2 %s -o %t
// RUN: %{options} %t 0 2>&1 | FileCheck %s -DSEEN='trace: original' --implicit-check-not=gpubounds:
// RUN: %{options} not %t 1 2> %t.short
// RUN: FileCheck %s -DSEEN='trace: full' --check-prefixes=CHECK,TWIN < %t.short
// RUN: FileCheck %s -DSEEN='in kernel' --check-prefixes=CHECK,TWIN < %t.short

#include "../Inputs/Helpers.h"

KERNEL unguarded(int *Y) { Y[GLOBAL_ID] = 1; }

KERNEL guarded(int *Y, int N) {
  if (GLOBAL_ID < N)
    Y[GLOBAL_ID] = 1;
}

KERNEL smallGrid(int *Y, int N) {
  if (GLOBAL_ID >= N)
    return;
  Y[GLOBAL_ID] = 1;
}

KERNEL affine(int *Y, int N, int Stride, int First) {
  if (GLOBAL_ID < N)
    Y[GLOBAL_ID * Stride + First] = 1;
}

KERNEL rowPerWarp(int *Y, int Rows, int Width) {
  for (int Row = threadIdx.x / 32; Row < Rows; Row += blockDim.x / 32)
    Y[Row * Width + threadIdx.x % 32] = 1;
}

KERNEL reversed(int *Y, int N) {
  if (GLOBAL_ID < N)
    Y[N - 1 - GLOBAL_ID] = 1;
}

KERNEL backwards(int *End, int N) {
  if (GLOBAL_ID < N)
    End[-1 - GLOBAL_ID] = 1;
}

KERNEL stencil(int *Y, const int *X, int N) {
  int I = GLOBAL_ID;
  if (I > 0 && I < N - 1)
    Y[I] = X[I - 1] + X[I + 1];
}

KERNEL gridStride(int *Y, int N) {
  for (int I = GLOBAL_ID; I < N; I += gridDim.x * blockDim.x)
    Y[I] = 1;
}

KERNEL wideStride(int *Y, size_t N) {
  size_t Step = size_t(gridDim.x) * blockDim.x;
  for (size_t I = size_t(blockIdx.x) * blockDim.x + threadIdx.x; I < N; I += Step)
    Y[I] = 1;
}

KERNEL rows(int *Y, int Rows, int Columns, int Pitch) {
  if (GLOBAL_ID < Rows)
    for (int C = 0; C < Columns; ++C)
      Y[GLOBAL_ID * Pitch + C] = 1;
}

KERNEL nested(int *Y, int Rows, int Columns) {
  for (int R = 0; R < Rows; ++R)
    for (int C = 0; C < Columns; ++C)
      Y[R * Columns + C] = 1;
}

KERNEL triangular(int *Y, int N) {
  for (int R = 0; R < N; ++R)
    for (int C = 0; C < R; ++C)
      Y[R * N + C] = 1;
}

KERNEL strided(int *Y, int N) {
  for (int I = 0; I < N; I += 4)
    Y[I + 3] = 1;
}

KERNEL chunks(int *Y, int N, int Chunk) {
  int Begin = GLOBAL_ID * Chunk, End = min(Begin + Chunk, N);
  for (int I = Begin; I < End; ++I)
    Y[I] = 1;
}

KERNEL walking(int *Y, int N) {
  for (int *P = Y; P != Y + N; ++P)
    *P = 1;
}

KERNEL halving() {
  extern __shared__ int Partial[];
  for (unsigned S = blockDim.x / 2; S > 0; S >>= 1) {
    if (threadIdx.x < S)
      Partial[threadIdx.x] += Partial[threadIdx.x + S];
    __syncthreads();
  }
}

KERNEL scan(int *Y) {
  for (unsigned S = 1; S < blockDim.x; S *= 2)
    if (threadIdx.x >= S)
      atomicAdd(&Y[threadIdx.x], Y[threadIdx.x - S]);
}

KERNEL doubling(int *Y) {
  for (unsigned S = 1; S < blockDim.x; S *= 2) {
    if (threadIdx.x % (2 * S) == 0)
      Y[threadIdx.x] += Y[threadIdx.x + S];
    __syncthreads();
  }
}

KERNEL interleaved(int *Y) {
  for (unsigned S = 1; S < blockDim.x; S *= 2) {
    unsigned I = 2 * S * threadIdx.x;
    if (I < blockDim.x)
      Y[I] += Y[I + S];
    __syncthreads();
  }
}

KERNEL tiled(int *Out, const int *In, int N) {
  __shared__ int Tile[8][8];
  int Row = blockIdx.y * 8 + threadIdx.y, Sum = 0;
  for (int T = 0; T < (N + 7) / 8; ++T) {
    int Column = T * 8 + threadIdx.x;
    Tile[threadIdx.y][threadIdx.x] = Row < N && Column < N ? In[Row * N + Column] : 0;
    __syncthreads();
    for (int K = 0; K < 8; ++K)
      Sum += Tile[threadIdx.y][K];
    __syncthreads();
  }
  atomicAdd(Out, Sum);
}

KERNEL wholeTiles(int *Y, int N) {
  for (int T = 0; T < N; T += 8)
    Y[(blockIdx.y * 8 + threadIdx.y) * N + T + threadIdx.x] = 1;
}

KERNEL fourD(int *Y, int C, int H, int W) {
  int N = blockIdx.y, Channel = blockIdx.x, Row = threadIdx.y, X = threadIdx.x;
  if (Row < H && X < W)
    Y[((N * C + Channel) * H + Row) * W + X] = 1;
}

KERNEL transposed(int *Y, int Rows, int Columns) {
  int I = GLOBAL_ID;
  if (I < Rows * Columns)
    Y[I % Columns * Rows + I / Columns] = 1;
}

KERNEL wrapped(int *Y, int N) { Y[(GLOBAL_ID + 1) % N] = 1; }

KERNEL masked(int *Y, unsigned N) { Y[GLOBAL_ID & (N - 1)] = 1; }

KERNEL shifted(int *Y, int Shift) { Y[GLOBAL_ID >> Shift] = 1; }

KERNEL clamped(int *Y, int N) { Y[max(0, min(GLOBAL_ID - 2, N - 1))] = 1; }

KERNEL perWarp(int *Y) {
  if (threadIdx.x % 32 == 0)
    Y[GLOBAL_ID / 32] = 1;
}

KERNEL loadedAndGuarded(int *Y, const int *Index, int N) {
  int I = Index[threadIdx.x];
  if (I >= 0 && I < N)
    Y[I] = 1;
}

KERNEL histogram(int *Bins, const unsigned char *Text) {
  atomicAdd(&Bins[Text[threadIdx.x]], 1);
}

KERNEL vectors(int *Y, int N) {
  if (GLOBAL_ID < N / 4)
    reinterpret_cast<int4 *>(Y)[GLOBAL_ID] = {1, 2, 3, 4};
}

struct View {
  int Size;
  int *Data;
};

KERNEL inStruct(View V) {
  if (GLOBAL_ID < V.Size)
    V.Data[GLOBAL_ID] = 1;
}

KERNEL optional(int *Y, int *MayBeNull) {
  if (MayBeNull)
    MayBeNull[GLOBAL_ID] = 1;
  Y[GLOBAL_ID] = 1;
}

KERNEL guardedArgument(int *Y, int I, int N) {
  if (I >= 0 && I < N)
    Y[I] = 1;
  Y[N - 1] = 2;
}

KERNEL blockSize(int *Y) {
  __shared__ int Row[48];
  Row[threadIdx.x] = 1;
  __syncthreads();
  *Y = Row[0];
}

int main(int, char **Arguments) {
  int Short = atoi(Arguments[1]), N = opaque(100);
  auto Exactly = [&](int Count) { return finish(), zeros(Count - Short); };

  unguarded<<<4, 32>>>(Exactly(128)); // CHECK: [[SEEN]] unguarded(
  guarded<<<4, 32>>>(Exactly(N), N); // CHECK: [[SEEN]] guarded(
  smallGrid<<<2, 32>>>(Exactly(64), N); // CHECK: [[SEEN]] smallGrid(
  affine<<<4, 32>>>(Exactly(303), N, 3, 5); // CHECK: [[SEEN]] affine(
  rowPerWarp<<<1, 64>>>(Exactly(4 * 40 + 32), 5, 40); // CHECK: [[SEEN]] rowPerWarp(
  reversed<<<4, 32>>>(Exactly(N), N); // CHECK: [[SEEN]] reversed(
  backwards<<<4, 32>>>(Exactly(N) + N - Short, N); // CHECK: [[SEEN]] backwards(
  stencil<<<4, 32>>>(zeros(N - 1), Exactly(N), N); // CHECK: [[SEEN]] stencil(
  gridStride<<<2, 8>>>(Exactly(N), N); // CHECK: [[SEEN]] gridStride(
  wideStride<<<2, 8>>>(Exactly(N), N); // CHECK: [[SEEN]] wideStride(
  rows<<<1, 32>>>(Exactly(9 * 16 + 7), 10, 7, 16); // CHECK: [[SEEN]] rows(
  nested<<<1, 1>>>(Exactly(35), 5, 7); // CHECK: [[SEEN]] nested(
  triangular<<<1, 1>>>(Exactly(N - 1), 10); // CHECK: [[SEEN]] triangular(
  strided<<<1, 1>>>(Exactly(N), N); // CHECK: [[SEEN]] strided(
  chunks<<<1, 32>>>(Exactly(N), N, 7); // CHECK: [[SEEN]] chunks(
  walking<<<1, 1>>>(Exactly(N), N); // CHECK: [[SEEN]] walking(
  finish();
  halving<<<1, 64, 4 * (64 - Short)>>>(); // CHECK: [[SEEN]] halving(
  scan<<<1, 48>>>(Exactly(48)); // CHECK: [[SEEN]] scan(
  // These two are right only if the block size is a power of two. No contract
  // says that, so they keep their checks.
  doubling<<<1, 64>>>(Exactly(64)); // TWIN: [[SEEN]] doubling(
  interleaved<<<1, 64>>>(Exactly(64)); // TWIN: [[SEEN]] interleaved(
  tiled<<<dim3(1, 2), dim3(8, 8)>>>(zeros(1), Exactly(N), 10); // CHECK: [[SEEN]] tiled(
  wholeTiles<<<dim3(1, 2), dim3(8, 8)>>>(Exactly(256), 16); // CHECK: [[SEEN]] wholeTiles(
  fourD<<<dim3(3, 2), dim3(8, 8)>>>(Exactly(210), 3, 5, 7); // CHECK: [[SEEN]] fourD(
  transposed<<<2, 32>>>(Exactly(35), 5, 7); // CHECK: [[SEEN]] transposed(
  wrapped<<<4, 32>>>(Exactly(N), N); // CHECK: [[SEEN]] wrapped(
  masked<<<4, 32>>>(Exactly(16), 16); // CHECK: [[SEEN]] masked(
  shifted<<<4, 32>>>(Exactly(16), 3); // CHECK: [[SEEN]] shifted(
  clamped<<<4, 32>>>(Exactly(N), N); // CHECK: [[SEEN]] clamped(
  perWarp<<<3, 64>>>(Exactly(6)); // CHECK: [[SEEN]] perWarp(
  int *Index = holding({-1, N - 1, N});
  loadedAndGuarded<<<1, 3>>>(Exactly(N), Index, N); // CHECK: [[SEEN]] loadedAndGuarded(
  auto *Text = holding<unsigned char>({0, 255});
  histogram<<<1, 2>>>(Exactly(256), Text); // CHECK: [[SEEN]] histogram(
  vectors<<<1, 32>>>(Exactly(N), N); // CHECK: [[SEEN]] vectors(
  inStruct<<<4, 32>>>({N, Exactly(N)}); // CHECK: [[SEEN]] inStruct(
  optional<<<1, 32>>>(Exactly(32), nullptr); // CHECK: [[SEEN]] optional(
  guardedArgument<<<1, 1>>>(Exactly(N), N, N); // CHECK: [[SEEN]] guardedArgument(
  finish();
  blockSize<<<1, 48 + Short>>>(zeros(1)); // CHECK: [[SEEN]] blockSize(
  finish();
}
