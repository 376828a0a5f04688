// A guard on an argument holds in every launch, so it needs no contract.
// RUN: %verdicts %s %remarks

__device__ int A[64];

__global__ void guarded(unsigned U) {
  if (U < 64 + OFF)
    A[U] = 1; // proved
}

__global__ void negated(int I) {
  if (I > -64 - OFF && I <= 0)
    A[-I] = 1; // proved
}

__global__ void unguarded(unsigned U) {
  A[U] = 1; // proved-at-launch
}
