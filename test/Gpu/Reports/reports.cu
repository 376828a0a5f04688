// The whole report, for each kind of object and access, at every level.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// DEFINE:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %build -O0 %s -o %t && %{check}
// RUN: %build -O2 %s -o %t && %{check}
// RUN: %build -O3 -g %s -o %t && %{check}

#include "../Inputs/Helpers.h"

// CHECK:      =={{[0-9]+}}== gpubounds: out-of-bounds write of 4 bytes in kernel scale(float*, int)
// CHECK-NEXT:   reports.cu:[[@LINE+7]]:{{[0-9]+}} Y[I] = 2.0f;
// CHECK-NEXT:   thread (232,0,0) of block (3,0,0) wrote element 1000 of Y, which has 1000 (0 bytes past the end)
// CHECK-NEXT:   Y: 4000 bytes on device 0, allocated at {{.*}}Helpers.h:{{[0-9]+}}, called from {{.*}}reports.cu:[[@LINE+8]]
// CHECK-NEXT:   launched at {{.*}}reports.cu:[[@LINE+8]]{{.*}} as <<<4, 256>>> with N = 1000
KERNEL scale(float *Y, int N) {
  int I = GLOBAL_ID;
  if (I <= N)
    Y[I] = 2.0f;
}
void buffer() {
  float *Y = zeros<float>(1000);
  scale<<<4, 256>>>(Y, opaque(1000));
  finish();
}

// CHECK:      gpubounds: out-of-bounds read of 8 bytes in kernel gather(
// CHECK-NEXT:   reports.cu:[[@LINE+6]]:
// CHECK-NEXT:   thread (0,1,2) of block (0,0,0) read element -3 of X, which has 8 (8 bytes before the start)
// CHECK-NEXT:   X: points at byte 16 of 80 bytes on device 0
// CHECK-NEXT:   as <<<1, (1,2,3)>>>
KERNEL gather(double *Out, const double *X, const int *Index) {
  int I = Index[threadIdx.z * 2 + threadIdx.y];
  *Out = X[I];
}
void interior() {
  gather<<<1, dim3(1, 2, 3)>>>(zeros<double>(1), zeros<double>(10) + 2,
                               holding({0, -1, -2, 7, 0, -3}));
  finish();
}

__device__ int Global[5];
__constant__ short Weights[3];
struct Path {
  int Steps[6];
};

KERNEL objects(int *Out, int Which, int I, Path Given) {
  __shared__ int Tile[8];
  extern __shared__ int Dynamic[];
  int Local[4] = {1, 2, 3, 4};
  switch (Which) {
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel objects(
  // CHECK-NEXT:   reports.cu:[[@LINE+3]]:
  // CHECK-NEXT:   wrote element 9 of Tile, which has 8 (4 bytes past the end)
  // CHECK-NEXT:   Tile: 32 bytes of shared memory
  case 0: Tile[I] = 1; break;
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+4]]:
  // CHECK-NEXT:   wrote element 9 of Dynamic, which has 9 (0 bytes past the end)
  // CHECK-NEXT:   Dynamic: 36 bytes of dynamic shared memory
  // CHECK-NEXT:   as <<<1, 1, 36>>> with Which = 1, I = 9
  case 1: Dynamic[I] = 1; break;
  // CHECK:      gpubounds: out-of-bounds read of 4 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+3]]:
  // CHECK-NEXT:   read element 9 of Local, which has 4 (20 bytes past the end)
  // CHECK-NEXT:   Local: 16 bytes of local memory
  case 2: *Out = Local[I]; break;
  // CHECK:      gpubounds: out-of-bounds atomic
  // CHECK-NEXT:   reports.cu:[[@LINE+3]]:
  // CHECK-NEXT:   updated element 9 of Global, which has 5 (16 bytes past the end)
  // CHECK-NEXT:   Global: 20 bytes of
  case 3: atomicAdd(&Global[I], 1); break;
  // CHECK:      gpubounds: out-of-bounds read of 2 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+3]]:
  // CHECK-NEXT:   read element 9 of Weights, which has 3 (12 bytes past the end)
  // CHECK-NEXT:   Weights: 6 bytes of {{.*}}constant
  case 4: *Out = Weights[I]; break;
  // CHECK:      gpubounds: out-of-bounds read of 4 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+3]]:
  // CHECK-NEXT:   of Given, which has {{.*}} (12 bytes past the end)
  // CHECK-NEXT:   Given: 24 bytes of
  case 5: *Out = Given.Steps[I]; break;
  }
}
void eachObject() {
  for (int Which = 0; Which < 6; ++Which) {
    objects<<<1, 1, 36>>>(zeros(1), opaque(Which), opaque(9), {});
    finish();
  }
}

struct Particle {
  float Position[3], Mass;
};
struct View {
  int Size;
  int *Data;
};

KERNEL accesses(int Which, int *A, int *B, Particle *P, View V, int N) {
  switch (Which) {
  // CHECK:      gpubounds: out-of-bounds atomic
  // CHECK-NEXT:   reports.cu:[[@LINE+2]]:
  // CHECK-NEXT:   updated element 4 of A, which has 4
  case 0: atomicCAS(A + N, 0, 1); break;
  // CHECK:      gpubounds: out-of-bounds read of 20 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+2]]:
  // CHECK-NEXT:   read elements 0 to 4 of A, which has 4 (it runs 4 bytes over the end)
  case 1: memcpy(B, A, 4 * N + 4); break;
  // CHECK:      gpubounds: out-of-bounds write of 17 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+2]]:
  // CHECK-NEXT:   wrote elements 0 to 4 of A, which has 4 (it runs 1 byte over the end)
  case 2: memset(A, 0, 4 * N + 1); break;
  // CHECK:      gpubounds: out-of-bounds write of 16 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+2]]:
  // CHECK-NEXT:   wrote element 4 of P, which has 4 (0 bytes past the end)
  case 3: P[N] = P[0]; break;
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+3]]:
  // CHECK-NEXT:   wrote element 3 of V.Data, which has 3
  // CHECK-NEXT:   V.Data: 12 bytes on device 0
  case 4: V.Data[V.Size] = 1; break;
  // Thread 0 takes B, where the same index is right.
  // CHECK:      gpubounds: out-of-bounds write of 4 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+2]]:
  // CHECK-NEXT:   thread (1,0,0) of block (0,0,0) wrote element 4 of A, which has 4
  case 5: (threadIdx.x ? A : B)[N] = 1; break;
  // CHECK:      gpubounds: out-of-bounds read of 4 bytes
  // CHECK-NEXT:   reports.cu:[[@LINE+2]]:
  // CHECK-NEXT:   read element 4 of A, which has 4
  case 6: *B = __ldg(A + N); break;
  }
}
void eachAccess() {
  for (int Which = 0; Which < 7; ++Which) {
    accesses<<<1, 2>>>(opaque(Which), zeros(4), zeros(8), zeros<Particle>(4),
                       {opaque(3), zeros(3)}, opaque(4));
    finish();
  }
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel viaHelper(
// CHECK-NEXT:   reports.cu:[[@LINE+2]]:
// CHECK-NEXT:   wrote element 2 of Target, which has 2
__device__ __noinline__ void put(int *P, int I) { P[I] = 1; }
KERNEL viaHelper(int *Target, int I) { put(Target, I); }
void helper() {
  viaHelper<<<1, 1>>>(zeros(2), opaque(2));
  finish();
}

// The optimiser would delete these accesses, or the whole kernel.
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel fixedIndex(
// CHECK: read element 4 of Local, which has 4
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel fixedIndex(
// CHECK: read element 2 of Primes, which has 2
__device__ const int Primes[2] = {2, 3};
KERNEL fixedIndex(int *Out) {
  int Local[4] = {1, 2, 3, 4}, Last = 4;
  Out[0] = Local[Last];
  Out[1] = Primes[Last / 2];
  Out[2] = 5;
}
void constants() {
  int *Out = zeros(3);
  fixedIndex<<<1, 1>>>(Out);
  REQUIRE(fetch(Out + 2) == 5);
}

// CHECK:      gpubounds: null-pointer write of 4 bytes in kernel viaNull(
// CHECK-NEXT:   reports.cu:[[@LINE+2]]:
// CHECK-NEXT:   used byte 12 of Missing, which is null
KERNEL viaNull(int *Missing) { Missing[3] = 1; }
void null() {
  viaNull<<<1, 1>>>(opaque<int *>(nullptr));
  finish();
}

// CHECK:      gpubounds: index-overflow write of 1 byte in kernel multiply(
// CHECK-NEXT:   reports.cu:[[@LINE+4]]:
// CHECK-NEXT:   wrote element -2147483648 of Y
// CHECK-NEXT:   reports.cu:[[@LINE+2]]:{{[0-9]+}}, where 65536 * 32768 = 2147483648 overflowed a signed integer of 32 bits
KERNEL multiply(char *Y, int Row, int Width) {
  Y[Row * Width] = 1;
}

// CHECK:      gpubounds: index-overflow write of 1 byte in kernel narrow(
// CHECK:        reports.cu:[[@LINE+2]]:{{[0-9]+}}, where 3000000000 was narrowed to 32 bits
KERNEL narrow(char *Y, long Wide) {
  int I = Wide;
  Y[I] = 1;
}

// CHECK:      gpubounds: index-overflow write of 1 byte in kernel accumulate(
// CHECK:        reports.cu:[[@LINE+3]]:{{[0-9]+}}, where 1500000000 + 1500000000 = 3000000000 overflowed
KERNEL accumulate(char *Y, int Step, int Count) {
  int At = 0;
  for (int I = 0; I < Count; ++I) At += Step;
  Y[At] = 1;
}

// The wrap is deliberate and the result is in bounds, so this is silent.
KERNEL hashed(char *Y, unsigned Key, unsigned Size) {
  Y[(Key * 2654435761u + 0xffffffffu) % Size] = 1;
  Y[Key + (0u - Key)] = 1;
}

void overflows() {
  char *Y = zeros<char>(16);
  multiply<<<1, 1>>>(Y, opaque(65536), opaque(32768));
  finish();
  narrow<<<1, 1>>>(Y, opaque(3000000000));
  finish();
  accumulate<<<1, 1>>>(Y, opaque(1500000000), opaque(2));
  finish();
  hashed<<<1, 1>>>(Y, opaque(4000000000u), opaque(16u));
  finish();
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel spill(
KERNEL spill(int *From, long Distance, int *Seen) {
  From[Distance] = 7, atomicAdd(From + Distance, 7), *Seen = From[Distance];
}
void notPerformed() {
  int *From = zeros(4), *Neighbour = holding({42}), *Seen = zeros(1);
  spill<<<1, 1>>>(From, opaque(Neighbour - From), Seen);
  finish();
  REQUIRE(fetch(Neighbour) == 42 && fetch(Seen) != 42);
}

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel flood(
// CHECK:        this line made 1048575 bad accesses
// CHECK-NEXT: gpubounds: out-of-bounds write of 4 bytes in kernel flood(
// CHECK:        this line made 1048566 bad accesses
KERNEL flood(int *One, int *Ten) {
  One[GLOBAL_ID] = 1;
  __syncthreads();
  Ten[GLOBAL_ID] = 1;
}
void million() {
  flood<<<4096, 256>>>(zeros(1), zeros(10));
  finish();
  // A line is reported once in a process.
  flood<<<1, 256>>>(zeros(1), zeros(10));
  finish();
}

// CHECK: reached the end
int main() {
  buffer();
  interior();
  eachObject();
  eachAccess();
  helper();
  constants();
  null();
  overflows();
  notPerformed();
  million();
  fputs("reached the end\n", stderr);
}
