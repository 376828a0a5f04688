// Loops whose checks are all decided before them. Each has a copy with no test of an index.
// RUN: %cuda -O2 --cuda-device-only -S -emit-llvm %s -o %t.ll
// RUN: %python %S/Inputs/free_loops.py %t.ll | FileCheck %s

#define ROW int(blockIdx.x * blockDim.x + threadIdx.x)
#define ROLLED _Pragma("nounroll")

extern "C" {
// CHECK: search: free
__global__ void search(const int *Starts, const int *X, int *Y) {
  const int *Row = X + Starts[ROW];
  int Low = 0, High = Starts[ROW + 1];
  ROLLED while (Low < High) {
    int Middle = Low + (High - Low) / 2;
    if (Row[Middle] < ROW)
      Low = Middle + 1;
    else
      High = Middle;
  }
  Y[ROW] = Low;
}

// CHECK: guarded: free
__global__ void guarded(const int *Starts, int *Y) {
  int End = Starts[1], Lane = threadIdx.x;
  ROLLED for (int Base = Starts[0]; Base < End; Base += 32) if (Base + Lane < End) Y[Base + Lane] += 1;
}

// CHECK: sameIndex: free
__global__ void sameIndex(const int *Starts, const float *X, int *Y) {
  ROLLED for (int I = Starts[0], End = Starts[1]; I < End; ++I) if (X[I] > 0) Y[I] += 1;
}

// CHECK: vectors: free
__global__ void vectors(const int *Starts, const float *X, float *Y) {
  const float *Row = X + Starts[0];
  ROLLED for (int I = 0, End = Starts[1]; I < End; I += 4) Y[ROW] += reinterpret_cast<const float4 *>(Row + I)->y;
}

// CHECK: shuffled: free
__global__ void shuffled(const int *Starts, int *Y) {
  ROLLED for (int I = Starts[0], End = Starts[1]; I < End; ++I) Y[I] += __shfl_xor_sync(~0u, Y[I], 1);
}

// The data may be what keeps this access in bounds.
// CHECK: flagged: checked
__global__ void flagged(const int *Starts, int *Y) {
  ROLLED for (int I = Starts[0], End = Starts[1]; I < End; ++I) if (I & Starts[2]) Y[I] += 1;
}
}
