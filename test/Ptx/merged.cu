// An access that ptxas merges with another keeps its line in a cubin.
// REQUIRES: nvcc
// RUN: %toolkit/bin/nvcc -cubin -lineinfo -arch=sm_90 %s -o %t.cubin
// RUN: %lift --print=nothing -pass-remarks=gpubounds %t.cubin k 2>&1 | FileCheck %s --implicit-check-not='<ptx>'

extern "C" __global__ void k(const float *In, float *Out) {
  __shared__ float Tile[256];
  Tile[threadIdx.x] = In[threadIdx.x];
  __syncthreads();
  float Sum = 0;
  // CHECK: merged.cu:[[@LINE+2]]:{{.*}} read of 4 bytes in k::Tile
  for (int I = 0; I < 8; ++I)
    Sum += Tile[threadIdx.y * 8 + I];
  Out[threadIdx.x] = Sum;
}
