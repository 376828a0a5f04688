__device__ float twice(const float *X, int I) { return 2 * X[I]; }

int fewest() { return 1; }
