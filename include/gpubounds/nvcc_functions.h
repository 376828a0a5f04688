// The functions that clang lacks, or has with another meaning than nvcc.
// Part of nvcc.h.
#pragma once
#pragma clang system_header

/// Wins over clang's function with the same parameters.
#define __gpubounds_preferred __inline__ __attribute__((enable_if(true, "")))

// NVIDIA's loads and stores with a hint at the cache. clang has a few, but lets
// the optimiser merge them, so a loop on __ldcg would never end. Its __ldg is
// right, and is a load that the optimiser knows.
#pragma push_macro("__inline__")
#define __inline__ __gpubounds_preferred
#define __ldg __gpubounds_unused_ldg
#undef __SM_32_INTRINSICS_HPP__
#include <sm_32_intrinsics.hpp>
#undef __ldg
#pragma pop_macro("__inline__")

// clang's has 32 bits.
static __device__ __gpubounds_preferred clock_t clock() { return clock64(); }

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// clang has only the unsigned one, which loses a sum's sign.
static __device__ __gpubounds_preferred int __reduce_add_sync(unsigned Mask,
                                                              int Value) {
  return __nvvm_redux_sync_add(Value, Mask);
}
#endif

// clang declares these, and defines them nowhere.
static __device__ inline double nan(const char *Tag) {
  return __nv_nan((const signed char *)Tag);
}
static __device__ inline float nanf(const char *Tag) {
  return __nv_nanf((const signed char *)Tag);
}
extern "C" {
__device__ inline unsigned short __nv_bswap16_impl(unsigned short X) {
  return __builtin_bswap16(X);
}
__device__ inline unsigned __nv_bswap32_impl(unsigned X) {
  return __builtin_bswap32(X);
}
__device__ inline unsigned long long __nv_bswap64_impl(unsigned long long X) {
  return __builtin_bswap64(X);
}
__device__ inline unsigned __nv_isGridConstant_impl(const void *Pointer) {
  unsigned Is;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(Is)
      : "l"(Pointer));
  return Is;
}
}

// The rest are templates, so that the program's own definitions win.

template <class = void> __device__ float __tanhf(float X) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(X));
  return X;
}

template <class A, class B>
using __gpubounds_number = typename std::enable_if<
    (std::is_arithmetic<A>::value || std::is_enum<A>::value) &&
        (std::is_arithmetic<B>::value || std::is_enum<B>::value),
    decltype(A() + B())>::type;

// As fmin and fmax do, these prefer a number to a NaN.
template <class A, class B> __host__ __gpubounds_number<A, B> min(A X, B Y) {
  __gpubounds_number<A, B> Left = X, Right = Y;
  return Right < Left || Left != Left ? Right : Left;
}
template <class A, class B> __host__ __gpubounds_number<A, B> max(A X, B Y) {
  __gpubounds_number<A, B> Left = X, Right = Y;
  return Right > Left || Left != Left ? Right : Left;
}

// sm_100's operations on pairs round each half as the plain ones do.
#define __gpubounds_pairwise(Mode)                                             \
  template <class = void>                                                      \
  __device__ float2 __fadd2_##Mode(float2 X, float2 Y) {                       \
    return {__fadd_##Mode(X.x, Y.x), __fadd_##Mode(X.y, Y.y)};                 \
  }                                                                            \
  template <class = void>                                                      \
  __device__ float2 __fmul2_##Mode(float2 X, float2 Y) {                       \
    return {__fmul_##Mode(X.x, Y.x), __fmul_##Mode(X.y, Y.y)};                 \
  }                                                                            \
  template <class = void>                                                      \
  __device__ float2 __ffma2_##Mode(float2 X, float2 Y, float2 Z) {             \
    return {__fmaf_##Mode(X.x, Y.x, Z.x), __fmaf_##Mode(X.y, Y.y, Z.y)};       \
  }
__gpubounds_pairwise(rn);
__gpubounds_pairwise(rz);
__gpubounds_pairwise(ru);
__gpubounds_pairwise(rd);
#undef __gpubounds_pairwise
