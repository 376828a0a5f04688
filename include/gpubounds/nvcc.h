// What nvcc gives a source unasked, and clang does not. Use it with -include.
#pragma once
#pragma clang system_header

#if defined(__clang__) && defined(__CUDA__)

#include <cmath>
#include <type_traits>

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

using std::isfinite;
using std::isinf;
using std::isnan;
using std::signbit;

#endif
