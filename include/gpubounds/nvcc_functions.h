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

// clang's gives a float, where C++ asks for a double.
static __device__ __gpubounds_preferred double pow(float __base, int __power) {
  return pow(double(__base), __power);
}
namespace std {
using ::pow;
}

#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 800
// clang has only the unsigned one, which loses a sum's sign.
static __device__ __gpubounds_preferred int __reduce_add_sync(unsigned __mask,
                                                              int __value) {
  return __nvvm_redux_sync_add(__value, __mask);
}
#endif

// clang declares these, and defines them nowhere.
static __device__ inline double nan(const char *__tag) {
  return __nv_nan((const signed char *)__tag);
}
static __device__ inline float nanf(const char *__tag) {
  return __nv_nanf((const signed char *)__tag);
}
extern "C" {
__device__ inline unsigned short __nv_bswap16_impl(unsigned short __x) {
  return __builtin_bswap16(__x);
}
__device__ inline unsigned __nv_bswap32_impl(unsigned __x) {
  return __builtin_bswap32(__x);
}
__device__ inline unsigned long long __nv_bswap64_impl(unsigned long long __x) {
  return __builtin_bswap64(__x);
}
__device__ inline unsigned __nv_isGridConstant_impl(const void *__pointer) {
  unsigned __is;
  asm("{ .reg .pred p; isspacep.param p, %1; selp.u32 %0, 1, 0, p; }"
      : "=r"(__is)
      : "l"(__pointer));
  return __is;
}
}

// The rest are templates, so that the program's own definitions win.

template <class = void> __device__ float __tanhf(float __x) {
  asm("tanh.approx.f32 %0, %0;" : "+f"(__x));
  return __x;
}

template <class _Left, class _Right>
using __gpubounds_number = typename std::enable_if<
    (std::is_arithmetic<_Left>::value || std::is_enum<_Left>::value) &&
        (std::is_arithmetic<_Right>::value || std::is_enum<_Right>::value),
    decltype(_Left() + _Right())>::type;

// As fmin and fmax do, these prefer a number to a NaN.
template <class _Left, class _Right>
__host__ __gpubounds_number<_Left, _Right> min(_Left __x, _Right __y) {
  __gpubounds_number<_Left, _Right> __left = __x, __right = __y;
  return __right < __left || __left != __left ? __right : __left;
}
template <class _Left, class _Right>
__host__ __gpubounds_number<_Left, _Right> max(_Left __x, _Right __y) {
  __gpubounds_number<_Left, _Right> __left = __x, __right = __y;
  return __right > __left || __left != __left ? __right : __left;
}
