// What checks cost where they stay: instructions in loops, and registers.
// RUN: %cuda -O2 --cuda-device-only -S -emit-llvm %s -o - | FileCheck %s

// With more than 32 registers, a multiprocessor could not hold all its threads.
// RUN: %cuda -O2 --cuda-device-only -c %s -o %t.cubin -Xcuda-ptxas -v 2>&1 \
// RUN:   | FileCheck %s --check-prefix=PTXAS \
// RUN:       --implicit-check-not='Used {{3[3-9]|[4-9][0-9]}} registers'
// PTXAS: residual_{{[0-9]+}}_sparse

#define ROW int(blockIdx.x * blockDim.x + threadIdx.x)

extern "C" {
// Of three checks, one stays in the loop. It has 32 bits, and takes no branch.
// A "call contract" is the fused sum.
// CHECK-LABEL: define {{.*}}residual_{{[0-9]+}}_sparse(
// CHECK:         phi i1
// CHECK-NOT:     {{icmp u|call}}
// CHECK:         icmp uge i32
// CHECK-NOT:     {{icmp u|br |call}}
// CHECK:         select i1 {{.*}} 0, i
// CHECK-NOT:     {{icmp u|br |call [^c]}}
// CHECK:         br {{.*}}!llvm.loop
__global__ void sparse(const int *Starts, const int *Columns,
                       const float *Values, const float *X, float *Y) {
  float Sum = 0;
#pragma nounroll
  for (int J = Starts[ROW]; J < Starts[ROW + 1]; ++J)
    Sum += Values[J] * X[Columns[J]];
  Y[ROW] = Sum;
}

// This loop may never end, so a fault in it is not left to a flag.
// CHECK-LABEL: define {{.*}}residual_{{[0-9]+}}_endless(
// CHECK-NOT:     phi i1
// CHECK:       {{^}}}
__global__ void endless(const int *Index, const int *X, int *Y) {
  int Sum = 0;
  for (unsigned I = 0; I != *Index; I += 2)
    Sum += X[I];
  *Y = Sum;
}

// After a failed contract, the loop is still one block, and so has no check.
// CHECK-LABEL: define {{.*}}full_{{[0-9]+}}_product(
// CHECK:       {{^}}[[LOOP:[0-9]+]]: {{.*}}preds = {{.*}}%[[LOOP]]{{$|,}}
// CHECK-NOT:     {{^}}{{[0-9]+}}:
// CHECK:         store float
// CHECK-NOT:     {{^}}{{[0-9]+}}:
// CHECK:         !llvm.loop
__global__ void product(int N, const float *A, const float *B, float *C) {
#pragma nounroll
  for (int K = 0; K < N; ++K)
    C[K] = A[N + K] * B[K * N];
}

// Which row it is does not matter to the place in a row.
// CHECK-LABEL: define {{.*}}full_{{[0-9]+}}_column(
// CHECK:       {{^}}[[LOOP:[0-9]+]]: {{.*}}preds = {{.*}}%[[LOOP]]{{$|,}}
// CHECK-NOT:     {{^}}{{[0-9]+}}:
// CHECK:         store float
// CHECK-NOT:     {{^}}{{[0-9]+}}:
// CHECK:         !llvm.loop
__device__ float Rows[16][16];
__global__ void column() {
  int X = threadIdx.x;
#pragma nounroll
  for (int I = 0; I < 16; ++I)
    Rows[I][X] = I;
}

// The pointer is looked up before the loop.
// CHECK-LABEL: define {{.*}}residual_{{[0-9]+}}_table(
// CHECK:         call {{.*}}look_up
// CHECK:       {{^}}[[LOOP:[0-9]+]]: {{.*}}preds = {{.*}}%[[LOOP]]{{$|,}}
// CHECK-NOT:     call
// CHECK:         !llvm.loop
__global__ void table(int N, float **Rows, float *Y) {
  float Sum = 0;
#pragma nounroll
  for (int K = 0; K < N; ++K)
    Sum += Rows[ROW][K];
  Y[ROW] = Sum;
}

// Neighbours share a test, after which they are read in one go.
// CHECK-LABEL: define {{.*}}residual_{{[0-9]+}}_neighbours(
// CHECK:         load float
// CHECK-NOT:     br i1
// CHECK:         load float
// CHECK-NOT:     br i1
// CHECK:         load float
__global__ void neighbours(const int *Index, const float *X, float *Y) {
  int I = Index[ROW];
  Y[ROW] = X[I - 1] + X[I] + X[I + 1];
}

// All threads must reach the same barrier, so this loop has only one copy.
// CHECK-LABEL: define {{.*}}full_{{[0-9]+}}_waiting(
// CHECK:         call {{.*}}barrier
// CHECK-NOT:     call {{.*}}barrier
// CHECK:       {{^}}}
__global__ void waiting(int N, float *Y) {
#pragma nounroll
  for (int K = 0; K < N; ++K) {
    Y[K] = 1;
    __syncthreads();
  }
}

// A warp must reach the tensor cores together, so it votes on its copy.
// CHECK-LABEL: define {{.*}}full_{{[0-9]+}}_tensor(
// CHECK:         call {{.*}}activemask
// CHECK:         call {{.*}}vote.any
// CHECK-COUNT-2: call {{.*}}wmma
__global__ void tensor(int N, const double *X, double *Y) {
  double Sum[2] = {};
#pragma nounroll
  for (int K = 0; K < N; ++K) {
    double Own = X[K];
    __dmma_m8n8k4_mma_f64(Sum, &Own, &Own, Sum, 1, 0);
  }
  *Y = Sum[0];
}

// NVIDIA's routines are declared convergent, but meet no other thread.
// CHECK-LABEL: define {{.*}}full_{{[0-9]+}}_rooted(
// CHECK-NOT:     activemask
// CHECK:       {{^}}[[LOOP:[0-9]+]]: {{.*}}preds = {{.*}}%[[LOOP]]{{$|,}}
// CHECK-NOT:     {{^}}{{[0-9]+}}:
// CHECK:         store float
// CHECK-NOT:     {{^}}{{[0-9]+}}:
// CHECK:         !llvm.loop
__global__ void rooted(int N, float *Y) {
#pragma nounroll
  for (int K = 0; K < N; ++K)
    Y[K] = sqrtf(Y[K]);
}
}
