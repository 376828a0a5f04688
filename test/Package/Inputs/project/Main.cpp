#include <cstdlib>
#include <cuda_runtime.h>

void launch(const float *X, float *Y, int Count);

int main(int Argc, char **Argv) {
  float *X, *Y;
  cudaMalloc(&X, 4 * sizeof(float));
  cudaMalloc(&Y, 8 * sizeof(float));
  launch(X, Y, std::atoi(Argv[1]));
  return cudaGetLastError() || cudaDeviceSynchronize();
}
