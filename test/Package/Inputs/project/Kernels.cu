__device__ float twice(const float *X, int I);
int fewest();

__global__ void scale(const float *X, float *Y) {
  __stcs(Y + threadIdx.x, twice(X, threadIdx.x));
}

void launch(const float *X, float *Y, int Count) {
  scale<<<1, max(Count, fewest())>>>(X, Y);
}
