#include <cstdio>

__constant__ float weights[4];
__device__ int launches;

struct Job {
  float *out;
  int pick;
  signed char shift;
};

__device__ __noinline__ int collatz(int n) {
  return n < 2 ? 0 : 1 + collatz(n % 2 ? 3 * n + 1 : n / 2);
}

extern "C" __global__ void mix(Job job, const int *keys) {
  __shared__ float tile[32];
  int own[8];
  for (int i = 0; i < 8; ++i)
    own[i] = keys[i] * threadIdx.x;
  int pick = min(threadIdx.x, job.pick);
  float weight = weights[pick];
  tile[threadIdx.x] = weight + own[keys[keys[0]] & 7] + job.shift;
  __syncthreads();
  job.out[threadIdx.x] = tile[31 - threadIdx.x] + collatz(threadIdx.x % 6);
  if (threadIdx.x == 0)
    printf("launch %d\n", ++launches);
}

__device__ int twice(int n) { return 2 * n; }
__device__ int (*step)(int) = twice;

extern "C" __global__ void dispatch(int *keys) { *keys = step(*keys); }
