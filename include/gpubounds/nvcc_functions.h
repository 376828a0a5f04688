// The functions that nvcc declares and clang does not. Part of nvcc.h.
#pragma once
#pragma clang system_header

// These are templates, so that the program's own definitions win.

// The hints at a cache are dropped.
template <class T> __device__ T __ldca(const T *From) { return *From; }
template <class T> __device__ T __ldcs(const T *From) { return *From; }
template <class T> __device__ T __ldlu(const T *From) { return *From; }
template <class T, class U> __device__ void __stcg(T *To, U Value) {
  *To = Value;
}
template <class T, class U> __device__ void __stcs(T *To, U Value) {
  *To = Value;
}
template <class T, class U> __device__ void __stwb(T *To, U Value) {
  *To = Value;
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
  template <class = void> __device__ float2 __fadd2_##Mode(float2 X, float2 Y) { \
    return {__fadd_##Mode(X.x, Y.x), __fadd_##Mode(X.y, Y.y)};                 \
  }                                                                            \
  template <class = void> __device__ float2 __fmul2_##Mode(float2 X, float2 Y) { \
    return {__fmul_##Mode(X.x, Y.x), __fmul_##Mode(X.y, Y.y)};                 \
  }                                                                            \
  template <class = void>                                                      \
  __device__ float2 __ffma2_##Mode(float2 X, float2 Y, float2 Z) {             \
    return {__fmaf_##Mode(X.x, Y.x, Z.x), __fmaf_##Mode(X.y, Y.y, Z.y)};       \
  }
__gpubounds_pairwise(rn)
__gpubounds_pairwise(rz)
__gpubounds_pairwise(ru)
__gpubounds_pairwise(rd)
#undef __gpubounds_pairwise
