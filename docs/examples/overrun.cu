// The guard lets one thread too many through. Its write lands in the slack that
// the driver leaves after the buffer, so without gpubounds nothing is noticed.

#include <cstdio>
#include <cuda_runtime.h>

__global__ void fill(float *y, int n) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i <= n) // Should be i < n.
    y[i] = 2.0f;
}

int main() {
  const int n = 1000;
  float *y = nullptr;
  cudaError_t status = cudaMalloc(&y, n * sizeof(float));
  if (status == cudaSuccess) {
    fill<<<4, 256>>>(y, n);
    cudaDeviceSynchronize();
    status = cudaGetLastError();
    cudaFree(y);
  }
  std::printf("CUDA says: %s\n", cudaGetErrorString(status));
  return status != cudaSuccess;
}
