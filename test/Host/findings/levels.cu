// RUN: %cuda -c %s -o %t.o -Werror 2>&1 | count 0
// RUN: %cuda -c %s -o %t.o -mllvm -gpubounds-warn=possible 2>&1 | FileCheck %s --implicit-check-not=warning:
// RUN: %cuda -c %s -o %t.o -DCERTAIN -mllvm -gpubounds-warn=none 2>&1 | count 0
// RUN: not %cuda -c %s -o %t.o -DCERTAIN -Werror 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: not %cuda -c %s -o %t.o -DCERTAIN -mllvm -gpubounds-error -Rpass=gpubounds 2>&1 | FileCheck %s --check-prefixes=REMARK,ERROR
// REMARK: remark: gpubounds: violated:
// ERROR: error: gpubounds: out-of-bounds: write

// Right whenever n is a multiple of 256.
__global__ void unguarded(float *y, int n) {
  // CHECK: levels.cu:[[@LINE+2]]:{{.*}} warning: gpubounds: out-of-bounds: write {{.*}}, for some sizes
  // CHECK: note: launched here; the smallest launch found to fault is <<<1, 256>>> with n = 1
  y[blockIdx.x * blockDim.x + threadIdx.x] = n;
}

// These fault only for data that the compiler cannot know.
__global__ void dataDecides(float *y, const int *flags) {
  if (flags[0])
    y[1 << 20] = 1;
  for (int I = 0; flags[I & 1]; ++I)
    y[I] = 1;
  for (int I = 0; I < 1 << 20; ++I) {
    if (flags[1] == I)
      break;
    y[I] = 2;
  }
}

void launch(int N) {
#ifdef CERTAIN
  N = 1000;
#endif
  float *Y;
  int *Flags;
  cudaMalloc(&Y, N * sizeof(float));
  cudaMalloc(&Flags, 2 * sizeof(int));
  unguarded<<<(N + 255) / 256, 256>>>(Y, N);
  if (N > 0)
    dataDecides<<<1, 1>>>(Y, Flags);
}
