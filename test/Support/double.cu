// The double computes what a GPU would.
// RUN: %double_clang %s -O0 -o %t && %t | FileCheck %s
// RUN: %double_clang %s -O2 -o %t && %t | FileCheck %s

#include <cstdio>

constexpr unsigned All = ~0u;

__device__ int Counter = 5;
__constant__ int Weights[3];

__global__ void sum(int *Out) {
  extern __shared__ int Partial[];
  __shared__ int Reversed[128];
  Reversed[127 - threadIdx.x] = threadIdx.x;
  __syncthreads();
  Partial[threadIdx.x] = Reversed[threadIdx.x] + blockIdx.x;
  for (unsigned Step = 64; Step; Step /= 2) {
    __syncthreads();
    if (threadIdx.x < Step)
      Partial[threadIdx.x] += Partial[threadIdx.x + Step];
  }
  if (threadIdx.x == 0)
    Out[blockIdx.x] = Partial[0] + Reversed[0];
}

__global__ void barriers() {
  if (threadIdx.x >= 70)
    return;
  int Count = __syncthreads_count(threadIdx.x % 2);
  int Every = __syncthreads_and(threadIdx.x < 70);
  int NotEvery = __syncthreads_and(threadIdx.x < 69);
  int Any = __syncthreads_or(threadIdx.x == 69);
  if (threadIdx.x == 0)
    printf("barriers %d %d %d %d\n", Count, Every, NotEvery, Any);
}

__global__ void warps() {
  int Id = threadIdx.y * blockDim.x + threadIdx.x, Total = Id;
  for (int Step = 16; Step; Step /= 2)
    Total += __shfl_xor_sync(All, Total, Step);
  int Up = __shfl_up_sync(All, Id, 2), Edge = __shfl_down_sync(All, Id, 4, 8);
  float Picked = __shfl_sync(All, Id * 0.5f, 3, 16);
  unsigned Odd = __ballot_sync(All, Id % 2);
  __syncwarp();
  if (Id % 4 != 1)
    return;
  unsigned Active = __activemask();
  int Any = __any_sync(Active, Id == 33), Every = __all_sync(Active, Id == 33);
  if (Id == 53)
    printf("warps %d %d %d %.1f %x %x %d %d\n", Total, Up, Edge, Picked, Odd,
           Active, Any, Every);
}

__global__ void atomics(int *Ints, float *Real) {
  int Id = blockIdx.x * blockDim.x + threadIdx.x;
  atomicAdd(&Ints[0], 1);
  atomicMax(&Ints[1], Id);
  atomicAdd_system(&Ints[2], atomicCAS_block(&Ints[3], 0, 7) == 0);
  __threadfence();
  atomicAdd(Real, 0.5f);
}

struct Mixed {
  char Tag;
  float4 Vector;
  double Scale;
};

__global__ void values(bool Flag, Mixed M, short Small, const int *Zero) {
  int *Heap = static_cast<int *>(malloc(sizeof(int)));
  *Heap = Counter++ + Weights[2] + __ldg(Zero);
  printf("values %d %c %.1f %.1f %hd %d %lld %s\n", Flag, M.Tag, M.Vector.w,
         M.Scale, Small, *Heap, 1ll << 40, "text");
  free(Heap);
  float X = M.Vector.y;
  printf("math %.3f %.3f %.3f %.3f %.3f %.3f %.3f %d\n", expf(X), logf(X),
         sinf(X), powf(X, 1.5f), rsqrtf(X), tanhf(X), log(M.Scale),
         __float2int_rn(X + 0.5f));
}

template <class T> T *managed(int Count) {
  T *Array;
  cudaMallocManaged(&Array, Count * sizeof(T));
  cudaMemset(Array, 0, Count * sizeof(T));
  return Array;
}

int main() {
  int *Sums = managed<int>(2);
  sum<<<2, 128, 128 * sizeof(int)>>>(Sums);
  cudaDeviceSynchronize();
  printf("sum %d %d\n", Sums[0], Sums[1]);
  // CHECK: sum 8255 8383

  barriers<<<1, 128>>>();
  // CHECK-NEXT: barriers 35 1 0 1

  warps<<<1, dim3(8, 8)>>>();
  // CHECK-NEXT: warps 1520 51 53 25.5 aaaaaaaa 22222222 1 0

  int *Ints = managed<int>(4);
  float *Real = managed<float>(1);
  atomics<<<4096, 256>>>(Ints, Real);
  cudaDeviceSynchronize();
  printf("atomics %d %d %d %d %.1f\n", Ints[0], Ints[1], Ints[2], Ints[3],
         *Real);
  // CHECK-NEXT: atomics 1048576 1048575 1 7 524288.0

  int Host[] = {10, 20, 30};
  cudaMemcpyToSymbol(Weights, Host, sizeof Host);
  values<<<1, 1>>>(true, {'m', {1, 2, 3, 4}, 2.5}, -3, managed<int>(1));
  cudaMemcpyFromSymbol(Host, Counter, sizeof(int));
  printf("counter %d\n", Host[0]);
  // CHECK-NEXT: values 1 m 4.0 2.5 -3 35 1099511627776 text
  // CHECK-NEXT: math 7.389 0.693 0.909 2.828 0.707 0.964 0.916 2
  // CHECK-NEXT: counter 6
  return cudaDeviceSynchronize();
}
