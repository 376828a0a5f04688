// The least that a CUDA program does, with a kernel that keeps a check. run.py
// times the whole process.

#include <cuda_runtime.h>

#include <cstdio>

__global__ void follow(int *Cells) { Cells[Cells[0]] = 7; }

int main() {
  int Host[2] = {1, 0}, *Cells = nullptr;
  cudaMalloc(&Cells, sizeof(Host));
  cudaMemcpy(Cells, Host, sizeof(Host), cudaMemcpyHostToDevice);
  follow<<<1, 1>>>(Cells);
  cudaMemcpy(Host, Cells, sizeof(Host), cudaMemcpyDeviceToHost);
  cudaFree(Cells);
  if (Host[1] == 7)
    return 0;
  std::fprintf(stderr, "the kernel did not run: %s\n",
               cudaGetErrorString(cudaGetLastError()));
  return 1;
}
