// With no size to set against a launch, Z3 is not asked about it.
// RUN: rm -rf %t && %cuda -O2 -c %s -o %t.o -mllvm -gpubounds-dump=%t
// RUN: find %t -name '*.host.*' | count 0
// RUN: %cuda -O2 -c %s -o %t.sized.o -mllvm -gpubounds-dump=%t -DSIZED
// RUN: find %t -name '*.host.*' | not count 0

// The wrapper of a call of CUDA is compiled once, and not for each call.
// RUN: llvm-nm %t.o | FileCheck %s
// CHECK: t __gpubounds_cudaLaunchKernel
// The optimiser skips it, and the back end does not.
// RUN: %cuda -O2 --cuda-host-only -S -emit-llvm %s -o %t.ll -Xclang -fdebug-pass-manager 2>&1 \
// RUN:   | grep 'Skipping pass:* InstCombinePass on __gpubounds_cudaLaunchKernel'
// RUN: not grep optnone %t.ll
// So it is with the slow path on the GPU.
// RUN: %cuda -O2 --cuda-device-only -S -emit-llvm %s -o %t.ll -Xclang -fdebug-pass-manager 2>&1 \
// RUN:   | grep 'Skipping pass:* InstCombinePass on __gpubounds_inspect'
// RUN: not grep optnone %t.ll

// The optimiser is not left with lines that only the plugin wanted.
// RUN: %cuda -O2 --cuda-host-only -S -emit-llvm %s -o - | not grep '!DILocation'
// RUN: %cuda -O2 --cuda-host-only -S -emit-llvm %s -o - -g | grep '!DILocation'

__global__ void fill(float *Y, int N) {
  if (threadIdx.x < N)
    Y[threadIdx.x] = 1;
}

void run(float *Y, int N) {
#ifdef SIZED
  cudaMalloc(&Y, N * sizeof(float));
#endif
  fill<<<1, N>>>(Y, N);
}
