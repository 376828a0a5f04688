// A checked copy that does not compile is left out, and the build goes on.
// DEFINE: %{compile} = %clang --cuda-path=%toolkit --cuda-gpu-arch=sm_90a -Wno-unknown-cuda-version \
// DEFINE:   -fpass-plugin=%plugin -Werror -Qunused-arguments -O2 -c %s
// RUN: %{compile} -o %t.o 2>&1 | FileCheck %s --implicit-check-not=warning
// RUN: %{compile} --cuda-device-only -S -o - | FileCheck %s --check-prefix=PTX --implicit-check-not=setmaxnreg
// RUN: %gpubounds report %t.o | FileCheck %s --check-prefix=REPORT
// REPORT: accesses in 5 kernels: {{.*}} 1 checked, {{[1-9][0-9]*}} unchecked
// RUN: %{compile} -Xcuda-ptxas -warn-lmem-usage -Xcuda-ptxas -Werror -o %t.o 2>&1 | FileCheck %s --check-prefix=STRICT
// RUN: %prefix/bin/gpubounds-nvcc --use-clang -arch=sm_90a -Xptxas -warn-lmem-usage,-Werror -c %s -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=STRICT
// STRICT: kernel roles will run unchecked, as its checked copy does not compile: Local memory used
// RUN: %{compile} -fgpu-rdc --offload-new-driver -DEXPORTS -o %t.o 2>&1 \
// RUN:   | FileCheck %s --check-prefix=EXPORTED

__device__ __noinline__ static void labelled() {
  asm volatile("bra.uni DONE;\nDONE:");
}

extern "C" {

// The copy has inlined the label twice.
// CHECK-DAG: gpubounds: warning: kernel twice will run unchecked, as its checked copy does not compile: Duplicate definition of label 'DONE'
__global__ void twice(int *Y) {
  labelled();
  Y[*Y] = 1;
  labelled();
}

// Only the original knows what it has stored.
// CHECK-DAG: gpubounds: warning: kernel immediate will run unchecked, as its checked copy does not compile: {{.*}}constraint 'n'
__global__ void immediate(int *Y, int I) {
  Y[I] = 3;
  asm volatile("bar.sync %0;" ::"n"(Y[I]));
}

// It keeps an array that the original does not need.
// CHECK-DAG: gpubounds: warning: kernel tooLarge will run unchecked, as its checked copy does not compile: {{.*}}too much shared data
__global__ void tooLarge(int *Y, int I) {
  __shared__ int Unused[1 << 17];
  Y[I] = 0;
  if (Y[I])
    Y[0] = atomicAdd(Unused + I, 1);
}

// CHECK-DAG: gpubounds: warning: kernel named will run unchecked, as its checked copy does not compile:
__global__ void named(int *Y, int I) {
  asm volatile("ld.param.u32 %0, [named_param_1];" : "=r"(I));
  Y[I] = 1;
}

// PTX:         .entry roles(
// PTX-COUNT-2: setmaxnreg
// PTX:         .entry __gpubounds_residual_{{[0-9]+}}_roles(
__global__ __launch_bounds__(384, 1) void roles(int *Y) {
  if (threadIdx.x < 128) {
    asm volatile("setmaxnreg.dec.sync.aligned.u32 %0;\n" ::"n"(40));
    Y[*Y] = 1;
  } else {
    asm volatile("setmaxnreg.inc.sync.aligned.u32 232;");
  }
}

#ifdef EXPORTS
// EXPORTED: gpubounds: warning: function exported will run unchecked, as its checked copy does not compile
__device__ void exported(int *Y) {
  labelled();
  *Y = 1;
  labelled();
}
#endif
}
