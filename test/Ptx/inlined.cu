// An access in a header of CUDA's gets its caller's line, wherever ptxas moves it.
// REQUIRES: nvcc
// RUN: %toolkit/bin/nvcc -ptx -lineinfo -arch=sm_90 %s -o %t.ptx
// RUN: %toolkit/bin/ptxas -lineinfo -arch=sm_90 %t.ptx -o %t.cubin
// DEFINE: %{lift} = %lift --print=ptx -pass-remarks=gpubounds
// RUN: %{lift} %t.ptx first 2>&1 | FileCheck %s --check-prefix=FIRST
// RUN: %{lift} %t.cubin first 2>&1 | FileCheck %s --check-prefix=FIRST
// RUN: %{lift} %t.ptx second 2>&1 | FileCheck %s --check-prefix=SECOND
// RUN: %{lift} %t.cubin second 2>&1 | FileCheck %s --check-prefix=SECOND

#include <cuda_pipeline.h>

extern "C" __global__ void first(const int *In, int *Out) {
  __shared__ int Tile[100];
  // FIRST: inlined.cu:[[@LINE+1]]:{{.*}} read of 4 bytes in parameter 1
  __pipeline_memcpy_async(Tile + threadIdx.x, In + threadIdx.x, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  Out[threadIdx.x] = Tile[99 - threadIdx.x];
}

extern "C" __global__ void second(int *Out, const int *In) {
  __shared__ int Tile[100];
  // SECOND: inlined.cu:[[@LINE+1]]:{{.*}} read of 4 bytes in parameter 2
  __pipeline_memcpy_async(Tile + threadIdx.x, In + threadIdx.x, 4);
  __pipeline_commit();
  __pipeline_wait_prior(0);
  __syncthreads();
  // SECOND: inlined.cu:[[@LINE+1]]:{{.*}} atomic update of 4 bytes in parameter 1
  atomicAdd(Out + threadIdx.x, Tile[99 - threadIdx.x]);
}
