// nvcc's __nv_atomic_* functions. Code such as CUTLASS takes them for granted
// if __CUDACC_VER_MAJOR__ is defined. Part of nvcc.h.
#pragma once
#pragma clang system_header

#include "nvcc_atomics.h"

enum {
  __NV_ATOMIC_RELAXED = __ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME = __ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE = __ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE = __ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL = __ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST = __ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define __gpubounds_inline static __device__ __forceinline__
#define __gpubounds_order int __order, int __scope = __NV_THREAD_SCOPE_SYSTEM

__gpubounds_inline void __nv_atomic_thread_fence(__gpubounds_order) {
  if (__order == __NV_ATOMIC_RELAXED)
    return;
  if (__scope <= __NV_THREAD_SCOPE_BLOCK)
    __threadfence_block();
  else if (__scope <= __NV_THREAD_SCOPE_DEVICE)
    __threadfence();
  else
    __threadfence_system();
}

namespace __gpubounds {

/// Orders a relaxed access in its lifetime, since clang drops the order of a
/// read-modify-write. The access has the system's scope, which covers all.
struct __fences {
  int __order, __scope;
  __device__ __forceinline__ __fences(int __o, int __s)
      : __order(__o), __scope(__s) {
    if (__order >= __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(__order, __scope);
  }
  __device__ __forceinline__ ~__fences() {
    if (__order != __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(__order, __scope);
  }
};

template <class _Tp> using __plain = typename std::remove_cv<_Tp>::type;
template <bool _Is, class _Then, class _Else>
using __either = typename std::conditional<_Is, _Then, _Else>::type;

// The types for which CUDA has each operation.
template <class _Tp>
using __bits = __either<sizeof(_Tp) == 4, unsigned, unsigned long long>;
template <class _Tp>
using __summed =
    __either<std::is_floating_point<_Tp>::value, __plain<_Tp>, __bits<_Tp>>;
template <class _Tp>
using __compared = typename std::enable_if<
    std::is_integral<_Tp>::value,
    __either<std::is_signed<_Tp>::value,
             __either<sizeof(_Tp) == 4, int, long long>, __bits<_Tp>>>::type;

} // namespace __gpubounds

#define __gpubounds_value __gpubounds::__plain<_Tp>
#define __gpubounds_fenced __gpubounds::__fences __around(__order, __scope)

#define __gpubounds_fetch(Name, Relaxed, Word, Sign)                           \
  template <class _Tp>                                                         \
  __gpubounds_inline __gpubounds_value Name(                                   \
      _Tp *__at, __gpubounds_value __value, __gpubounds_order) {               \
    using _Word = __gpubounds::Word<_Tp>;                                      \
    __gpubounds_fenced;                                                        \
    return __builtin_bit_cast(                                                 \
        __gpubounds_value,                                                     \
        Relaxed((_Word *)__at, Sign __builtin_bit_cast(_Word, __value)));      \
  }
#define __gpubounds_update(Name, Relaxed, Word, Sign)                          \
  __gpubounds_fetch(__nv_atomic_fetch_##Name, Relaxed, Word, Sign);            \
  template <class _Tp>                                                         \
  __gpubounds_inline void __nv_atomic_##Name(                                  \
      _Tp *__at, __gpubounds_value __value, __gpubounds_order) {               \
    __nv_atomic_fetch_##Name(__at, __value, __order, __scope);                 \
  }

__gpubounds_update(add, atomicAdd_system, __summed, +);
__gpubounds_update(sub, atomicAdd_system, __summed, -);
__gpubounds_update(and, atomicAnd_system, __bits, +);
__gpubounds_update(or, atomicOr_system, __bits, +);
__gpubounds_update(xor, atomicXor_system, __bits, +);
__gpubounds_update(min, atomicMin_system, __compared, +);
__gpubounds_update(max, atomicMax_system, __compared, +);
__gpubounds_fetch(__nv_atomic_exchange_n, atomicExch_system, __bits, +);

template <class _Tp>
__gpubounds_inline void
__nv_atomic_exchange(_Tp *__at, const __gpubounds_value *__value,
                     __gpubounds_value *__old, __gpubounds_order) {
  *__old = __nv_atomic_exchange_n(__at, *__value, __order, __scope);
}

template <class _Tp>
__gpubounds_inline void __nv_atomic_load(_Tp *__at, __gpubounds_value *__found,
                                         __gpubounds_order) {
  static_assert(sizeof(_Tp) <= 8, "build this file with nvcc");
  __gpubounds_fenced;
  __atomic_load(__at, __found, __ATOMIC_RELAXED);
}

template <class _Tp>
__gpubounds_inline __gpubounds_value __nv_atomic_load_n(_Tp *__at,
                                                        __gpubounds_order) {
  __gpubounds_value __found;
  __nv_atomic_load(__at, &__found, __order, __scope);
  return __found;
}

template <class _Tp>
__gpubounds_inline void
__nv_atomic_store_n(_Tp *__at, __gpubounds_value __value, __gpubounds_order) {
  static_assert(sizeof(_Tp) <= 8, "build this file with nvcc");
  __gpubounds_fenced;
  __atomic_store(__at, &__value, __ATOMIC_RELAXED);
}

template <class _Tp>
__gpubounds_inline void __nv_atomic_store(_Tp *__at,
                                          const __gpubounds_value *__value,
                                          __gpubounds_order) {
  __nv_atomic_store_n(__at, *__value, __order, __scope);
}

template <class _Tp>
__gpubounds_inline bool
__nv_atomic_compare_exchange_n(_Tp *__at, __gpubounds_value *__expected,
                               __gpubounds_value __value, bool, int __success,
                               __gpubounds_order) {
  static_assert(sizeof(_Tp) <= 8, "build this file with nvcc");
  __gpubounds::__fences __if_it_succeeds(__success, __scope);
  __gpubounds_fenced;
  return __atomic_compare_exchange(__at, __expected, &__value, false,
                                   __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

template <class _Tp>
__gpubounds_inline bool
__nv_atomic_compare_exchange(_Tp *__at, __gpubounds_value *__expected,
                             const __gpubounds_value *__value, bool __is_weak,
                             int __success, __gpubounds_order) {
  return __nv_atomic_compare_exchange_n(__at, __expected, *__value, __is_weak,
                                        __success, __order, __scope);
}

#undef __gpubounds_fenced
#undef __gpubounds_fetch
#undef __gpubounds_inline
#undef __gpubounds_order
#undef __gpubounds_update
#undef __gpubounds_value
