// The reason for a check says whether data is to blame.
// RUN: %remarks -O2 -fno-caret-diagnostics %s 2>&1 | FileCheck %s

extern "C" __global__ void gather(float *Y, const float *X, const int *Index) {
  // CHECK-DAG: in X, in kernel gather: its index comes from data
  Y[threadIdx.x] = X[Index[threadIdx.x] + 1];
}

extern "C" __global__ void claim(int *Y, int *Next) {
  // CHECK-DAG: in Y, in kernel claim: its index comes from data
  Y[atomicAdd(Next, 1)] = 1;
}

extern "C" __global__ void fill(int *Y, const long long *Count) {
  // CHECK-DAG: in Y, in kernel fill: only data limits its index
  for (long long I = 0; I < *Count; ++I)
    Y[I] = 0;
}

// A flag says nothing of the index.
extern "C" __global__ void scale(int *Y, const int *Flags, float Factor) {
  // CHECK-DAG: in Y, in kernel scale: the prover found no bound
  if (Flags[threadIdx.x])
    Y[(long long)(threadIdx.x * Factor)] = 1;
}

// To know which buffer it is would not prove the first.
extern "C" __global__ void swapped(int *A, int *B, const int *Start, int N) {
  for (int Round = 0; Round < N; ++Round) {
    // CHECK-DAG: write of 4 bytes in {{.*}}, in kernel swapped: its index comes from data
    // CHECK-DAG: read of 4 bytes in {{.*}}, in kernel swapped: its pointer may point into several objects
    A[*Start + threadIdx.x] = B[threadIdx.x];
    int *Last = A;
    A = B, B = Last;
  }
}
