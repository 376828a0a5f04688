// gpubounds: Y holds 4 ints, grid is 1, block is 5
__global__ void fill(int *Y) {
  if (threadIdx.x + SLACK <= 4)
    Y[threadIdx.x] = 1;
}

int main() {
  int *Y;
  cudaMalloc(&Y, 4 * sizeof(int));
  fill<<<1, 5>>>(Y);
  return cudaDeviceSynchronize();
}
