// A variant is compiled on trial only if it might not build. This toolkit's
// ptxas notes the kernels that it is given.
// RUN: rm -rf %t && mkdir -p %t/bin && ln -s %toolkit/include %toolkit/lib64 %toolkit/nvvm %t
// RUN: printf '#!/bin/sh\nfor Word; do case $Word in *.ptx) grep "\\.entry" $Word;; esac; done >> %t/seen\n' > %t/bin/ptxas
// RUN: echo 'exec %toolkit/bin/ptxas "$@"' >> %t/bin/ptxas && chmod +x %t/bin/ptxas
// RUN: %cuda --cuda-path=%t -O2 --cuda-device-only -S %s -o %t/all.ptx
// RUN: FileCheck %s --check-prefix=BUILT < %t/all.ptx
// RUN: FileCheck %s --implicit-check-not=__gpubounds < %t/seen

extern "C" {

// It exits after its exact copy, and the original does not.
// BUILT-DAG: .entry __gpubounds_full_{{[0-9]+}}_exits(
// BUILT-DAG: exit;
__global__ void exits(float *Y) { Y[threadIdx.x] = 1; }

// The original is unrolled, and only the exact copy still reads the table.
// BUILT-DAG: .entry __gpubounds_full_{{[0-9]+}}_table(
// BUILT-DAG: mov.b64 {{.*}}Masks
static constexpr __device__ int Masks[4] = {1, 2, 4, 8};
__global__ void table(int *Y) {
  for (int I = 0; I < 4; ++I)
    Y[I * threadIdx.x] = Masks[I];
}

// It has few registers, but no instruction that needs many.
// BUILT-DAG: .entry __gpubounds_full_{{[0-9]+}}_waits(
__global__ void waits(volatile int *Flag) {
  while (!*Flag)
    ;
}

// It has nearly all the shared memory that a kernel may have, as its original has.
// BUILT-DAG: .entry __gpubounds_full_{{[0-9]+}}_tiled(
__global__ void tiled(int *Y) {
  __shared__ int Tile[12000];
  Tile[threadIdx.x] = *Y;
  __syncthreads();
  Y[threadIdx.x] = Tile[blockDim.x];
}

// Its warps vote on their copy of the loop, and the original's do not.
// BUILT-DAG: activemask
__global__ void votes(int *Y, int N) {
  for (int I = 0; I < N; ++I)
    Y[I] = __shfl_xor_sync(~0u, I, 1);
}

// CHECK: .entry __gpubounds_full_{{[0-9]+}}_immediate(
__global__ void immediate(int *Y) {
  asm volatile("bar.sync %0;" ::"n"(1));
  Y[threadIdx.x] = 1;
}
}
