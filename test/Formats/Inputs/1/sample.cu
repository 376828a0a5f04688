// The source of the samples in this folder.
#include <gpubounds/gpubounds.h>

// gpubounds: Y holds N ints, 0 < N < 1000, grid is 1, block is N + 1
__global__ void fill(int *Y, int N) {
  if (threadIdx.x <= N)
    Y[threadIdx.x] = 1;
}

__global__ void follow(int **Slot, int Index) { (*Slot)[Index] = 2; }

int main(int Count, char **) {
  int *Y, **Slot;
  cudaMalloc(&Y, 16);
  cudaMalloc(&Slot, 8);
  gpubounds_region_add(Slot, 8, "slot");
  cudaMemcpy(Slot, &Y, 8, cudaMemcpyHostToDevice);
  fill<<<1, 4>>>(Y, 4);
  follow<<<1, 1>>>(Slot, 3);
  if (Count == 1)
    return cudaDeviceSynchronize();
  fill<<<1, 5>>>(Y, 4);
  follow<<<1, 1>>>(Slot, 4);
  cudaFree(Y);
  cudaFree(Y);
}
