// A variant's own code has no inspection, and keeps what its original has.
// RUN: %cuda -O3 --cuda-device-only -S %s -o - | sed -n '/\.entry __gpubounds_residual/,/^}/p' | FileCheck %s
// RUN: %cuda -O3 --cuda-device-only -S -emit-llvm %s -o - | sed -n '/define.*residual.*_stale/,/^}/p' \
// RUN:   | FileCheck %s --check-prefix=STALE

extern "C" {
// Two checks share a branch, so that their loads are made together.
// CHECK-LABEL: residual_{{[0-9]+}}_pair(
// CHECK-NOT:     inspect
// CHECK:         ld.global.nc.{{.*}}64
// CHECK:         bra
// CHECK-NOT:     bra
// CHECK-COUNT-2: ld.global.nc.b32
// CHECK-NOT:     inspect
// CHECK:         call.uni __gpubounds_exact
// CHECK-NOT:     inspect
// CHECK:         exit;
__global__ void pair(const long *__restrict__ Rows, const float *__restrict__ A, const float *__restrict__ B,
                     float *Y) {
  long Row = Rows[blockIdx.x];
  float Product = A[Row * 3] * B[Row * 5];
  Y[threadIdx.x] = Product;
}

// Checks make these loops too large for the optimiser, but the array stays in registers.
// CHECK-LABEL: residual_{{[0-9]+}}_tile(
// CHECK-NOT:     ld.local
__global__ void tile(const int *Rows, const float *X, float *Y, int N) {
  float Sums[8][8] = {};
  for (int K = 0; K < N; ++K)
    for (auto &Row : Sums)
      for (float &Sum : Row)
        Sum = Sum * X[K] + 1;
  for (int I = 0; I < 8; ++I)
    for (int J = 0; J < 8; ++J)
      Y[size_t(Rows[I]) * N + J] = Sums[I][J];
}

// What the last round left in an array is not kept for the hand-over.
// STALE-NOT: phi double [ undef
// STALE-NOT: __gpubounds_unset
__global__ void stale(const int *Rows, const double *X, double *Y, int N) {
#pragma nounroll
  for (int K = 0; K < N; ++K) {
    double Own[4];
    for (int I = 0; I < 4; ++I)
      Own[I] = X[Rows[K] + I * N];
    Y[K] = Own[0] * Own[1] + Own[2] * Own[3];
  }
}

// These threads must stay in step, so the inspection is where the check is.
// CHECK-LABEL: residual_{{[0-9]+}}_inStep(
// CHECK-NOT:     __gpubounds_exact
// CHECK:         __gpubounds_inspect
__global__ void inStep(const int *Index, volatile int *Y) { Y[Index[threadIdx.x]] = 1; }

// So must those that meet later, or would take turns.
// CHECK-LABEL: residual_{{[0-9]+}}_atBarrier(
// CHECK-NOT:     __gpubounds_exact
// CHECK:         __gpubounds_inspect
__global__ void atBarrier(const int *Index, int *Y) {
  Y[Index[threadIdx.x]] = 1;
  __syncthreads();
}

// CHECK-LABEL: residual_{{[0-9]+}}_yields(
// CHECK-NOT:     __gpubounds_exact
// CHECK:         __gpubounds_inspect
__global__ void yields(const int *Index, int *Y) { atomicAdd(&Y[Index[threadIdx.x]], 1); }

// CHECK-LABEL: residual_{{[0-9]+}}_atShuffle(
// CHECK-NOT:     __gpubounds_exact
// CHECK:         __gpubounds_inspect
__global__ void atShuffle(const int *Index, int *Y) { Y[0] = __shfl_xor_sync(~0u, Y[Index[threadIdx.x]], 1); }
}
