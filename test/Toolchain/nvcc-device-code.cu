// Device code gets the instructions that nvcc gives it.
// DEFINE: %{ptx} = %prefix/bin/gpubounds-nvcc -w -arch=sm_90 -mllvm -gpubounds-checks=false -ptx %s -o -
// RUN: %{ptx} | FileCheck %s --check-prefixes=EXACT,CHECK
// RUN: %{ptx} -Xcompiler -ffast-math,-Ofast -ffinite-math-only | FileCheck %s --check-prefixes=EXACT,CHECK
// RUN: %{ptx} --use_fast_math | FileCheck %s --check-prefix=FAST
// RUN: %{ptx} -prec-sqrt=true -prec-div=true -ftz=false -fmad=false --use_fast_math | FileCheck %s --check-prefix=MIXED
// RUN: %{ptx} -prec-sqrt=false -prec-div=false -ftz=true | FileCheck %s --check-prefix=LOOSE

extern "C" {

// EXACT: sqrt.rn.f32
// FAST:  sqrt.approx.ftz.f32
// MIXED: sqrt.rn.f32
// LOOSE: sqrt.approx.ftz.f32
__global__ void root(float *Y) { *Y = sqrtf(*Y); }

// EXACT: div.rn.f32
// FAST:  div.approx.ftz.f32
// MIXED: div.rn.f32
// LOOSE: div.full.ftz.f32
__global__ void divide(float *Y) { *Y /= Y[1]; }

// EXACT: fma.rn.f32
// FAST:  fma.rn.ftz.f32
// MIXED: mul.rn.f32
__global__ void fuse(float *Y) { *Y += Y[1] * Y[2]; }

// EXACT: setp.nan.f32
__global__ void compare(float *Y) { *Y = *Y != *Y; }

// FAST-LABEL: .entry power(
// FAST:       lg2.approx.ftz.f32
// FAST-NEXT:  mul.ftz.f32
// FAST-NEXT:  ex2.approx.ftz.f32
__global__ void power(float *Y) { *Y = powf(*Y, Y[1]); }

// CHECK-LABEL: .entry pun(
// CHECK:       ld.global
__global__ void pun(float *Real, int *Whole) {
  *Real = 1, *Whole = 0;
  Real[1] = *Real;
}

// CHECK-LABEL: .entry broadcast(
// CHECK:       bra
// CHECK:       shfl.sync
__global__ void broadcast(int *Y) {
  int First;
  if (threadIdx.x == 0)
    First = *Y;
  Y[threadIdx.x] = __shfl_sync(~0u, First, 0);
}

// CHECK-LABEL: .entry fallOff(
// CHECK:       st.global.b32 {{.*}}, 5;
static __device__ int store(int *Y) { *Y = 5; }
__global__ void fallOff(int *Y) { store(Y); }

// CHECK-LABEL:   .entry reread(
// CHECK-COUNT-2: ld.global.cg.s32
// CHECK:         st.global.cs.s32
// CHECK:         %clock64
__global__ void reread(int *Y, long *Time) {
  __stcs(Y, __ldcg(Y) - __ldcg(Y));
  *Time = clock();
}

// CHECK-LABEL: .entry ordered(
// CHECK-NOT:   membar
// CHECK:       ld.relaxed.sys
// CHECK:       membar.gl
// CHECK:       atom.sys.max.u32
// CHECK-NOT:   membar
// CHECK:       atom.sys.min.s64
// CHECK:       membar.sys
__global__ void ordered(unsigned *Y, long *Z) {
  unsigned Seen = __nv_atomic_load_n(Y + 1, __NV_ATOMIC_RELAXED);
  __nv_atomic_max(Y, Seen, __NV_ATOMIC_RELEASE, __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_min(Z, -1, __NV_ATOMIC_ACQUIRE);
}

// CHECK-LABEL: .entry atomics(
// CHECK:       atom.sys.max.u32
// CHECK:       atom.cta.min.u64
// CHECK:       atom.add.v4.f32
__global__ void atomics(unsigned *Y, unsigned long long *Long, float4 *Four) {
  atomicMax_system(Y, 1u);
  atomicMin_block(Long, 1ull);
  atomicAdd(Four, float4{});
  static_assert(std::is_same<decltype(__reduce_add_sync(1, -1)), int>::value);
}
}
