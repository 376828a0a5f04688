// A pointer that is moved by the distance to another buffer is not judged against the first.
// RUN: %cuda -O2 -c %s -o %t 2>&1 | FileCheck %s --implicit-check-not=warning:

__global__ void right(float *Y) { Y[threadIdx.x] = 1; }
// CHECK: distance.cu:[[@LINE+1]]:{{.*}} warning: gpubounds: out-of-bounds
__global__ void wrong(float *Y) { Y[threadIdx.x] = 1; }

int main() {
  float *Small, *Large;
  cudaMalloc(&Small, 16 * sizeof(float));
  cudaMalloc(&Large, 256 * sizeof(float));
  right<<<1, 256>>>(Small + (Large - Small));
  wrong<<<1, 256>>>(Large + 1);
}
