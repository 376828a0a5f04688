// The original kernels keep their machine code and their shared memory.
// DEFINE: %{flags} =
// DEFINE: %{compare} = %plain_cuda %{flags} --cuda-device-only -c %s -o %t.plain && \
// DEFINE:   %cuda %{flags} --cuda-device-only -c %s -o %t && \
// DEFINE:   %python %S/../Support/same_code.py %t.plain %t
// REDEFINE: %{flags} = -O0
// RUN: %{compare}
// REDEFINE: %{flags} = -O2
// RUN: %{compare}
// REDEFINE: %{flags} = -O3 -gline-tables-only
// RUN: %{compare}

__device__ int Counter;
__constant__ float Weights[4];

__global__ void axpy(float *Y, const float *__restrict__ X, float A, int N) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < N;
       I += gridDim.x * blockDim.x)
    Y[I] += A * X[I];
}

__global__ void shared(float *Y, const int *Index) {
  __shared__ float First[64], Second[32];
  extern __shared__ float Dynamic[];
  First[threadIdx.x] = Second[threadIdx.x / 2] = Dynamic[threadIdx.x] = *Y;
  __syncthreads();
  Y[threadIdx.x] = First[Index[0]] + Second[Index[1]] + Dynamic[Index[2]];
}

// sinf has a table, whose address has a slot in a constant bank.
// The inliner favours a static function that has one caller.
static __device__ float once(const float *X, int N) {
  float Sum = 0;
  for (int I = 0; I < N; ++I)
    Sum += sinf(X[I]) * Weights[I % 4];
  return Sum;
}

__device__ __noinline__ float called(const float *X, int I) { return X[I]; }

struct View {
  float *Data;
  int Sizes[3];
};

__global__ void calls(View V, const int *Index) {
  float Local[8] = {};
  Local[*Index] = once(V.Data, V.Sizes[*Index]);
  V.Data[atomicAdd(&Counter, 1)] = called(Local, Index[1]);
}
