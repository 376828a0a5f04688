// The atomic functions that clang lacks, or has with another meaning than nvcc.
// Part of nvcc.h.
#pragma once
#pragma clang system_header

#include "nvcc_functions.h"

// With a scope, clang's compare unsigned numbers as signed ones.
#define __gpubounds_extreme(Name, Instruction, Type, Register)                 \
  static __device__ __gpubounds_preferred Type Name(Type *__at,                \
                                                    Type __value) {            \
    Type __old;                                                                \
    asm volatile(Instruction " %0, [%1], %2;"                                  \
                 : "=" Register(__old)                                         \
                 : "l"(__at), Register(__value)                                \
                 : "memory");                                                  \
    return __old;                                                              \
  }
#define __gpubounds_extremes(Name, Instruction)                                \
  __gpubounds_extreme(Name, Instruction ".u32", unsigned, "r");                \
  __gpubounds_extreme(Name, Instruction ".u64", unsigned long long, "l")

// clang's are dropped when their result is not used.
#define __gpubounds_vector_sums(Name, Instruction)                             \
  static __device__ __gpubounds_preferred float2 Name(float2 *__at,            \
                                                      float2 __v) {            \
    float2 __old;                                                              \
    asm volatile(Instruction ".v2.f32 {%0, %1}, [%2], {%3, %4};"               \
                 : "=f"(__old.x), "=f"(__old.y)                                \
                 : "l"(__at), "f"(__v.x), "f"(__v.y)                           \
                 : "memory");                                                  \
    return __old;                                                              \
  }                                                                            \
  static __device__ __gpubounds_preferred float4 Name(float4 *__at,            \
                                                      float4 __v) {            \
    float4 __old;                                                              \
    asm volatile(Instruction                                                   \
                 ".v4.f32 {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};"           \
                 : "=f"(__old.x), "=f"(__old.y), "=f"(__old.z), "=f"(__old.w)  \
                 : "l"(__at), "f"(__v.x), "f"(__v.y), "f"(__v.z), "f"(__v.w)   \
                 : "memory");                                                  \
    return __old;                                                              \
  }

__gpubounds_extremes(atomicMin_block, "atom.cta.min");
__gpubounds_extremes(atomicMax_block, "atom.cta.max");
__gpubounds_extremes(atomicMin_system, "atom.sys.min");
__gpubounds_extremes(atomicMax_system, "atom.sys.max");
#if !defined(__CUDA_ARCH__) || __CUDA_ARCH__ >= 900
__gpubounds_vector_sums(atomicAdd, "atom.add");
__gpubounds_vector_sums(atomicAdd_block, "atom.cta.add");
__gpubounds_vector_sums(atomicAdd_system, "atom.sys.add");
#endif

// LLVM drops the order and the scope of most atomic operations for a GPU. So
// each builtin is relaxed and for the whole system, between fences of its
// scope.
#define __CUDACC_DEVICE_ATOMIC_BUILTINS__ 1

enum {
  __NV_ATOMIC_RELAXED,
  __NV_ATOMIC_CONSUME,
  __NV_ATOMIC_ACQUIRE,
  __NV_ATOMIC_RELEASE,
  __NV_ATOMIC_ACQ_REL,
  __NV_ATOMIC_SEQ_CST
};

enum {
  __NV_THREAD_SCOPE_THREAD,
  __NV_THREAD_SCOPE_BLOCK,
  __NV_THREAD_SCOPE_CLUSTER,
  __NV_THREAD_SCOPE_DEVICE,
  __NV_THREAD_SCOPE_SYSTEM
};

#define __gpubounds_inline __device__ __forceinline__
#define __gpubounds_scope int __scope = __NV_THREAD_SCOPE_SYSTEM

__gpubounds_inline void __nv_atomic_thread_fence(int __order,
                                                 __gpubounds_scope) {
  if (__order == __NV_ATOMIC_RELAXED)
    return;
  if (__scope <= __NV_THREAD_SCOPE_BLOCK)
    __threadfence_block();
  else if (__scope <= __NV_THREAD_SCOPE_DEVICE)
    __threadfence();
  else
    __threadfence_system();
}

/// Orders the operation that is made during its life.
struct __gpubounds_fences {
  __gpubounds_inline __gpubounds_fences(int __order, int __scope)
      : __order(__order), __scope(__scope) {
    if (__order >= __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(__order, __scope);
  }
  __gpubounds_inline ~__gpubounds_fences() {
    if (__order != __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(__order, __scope);
  }
  int __order, __scope;
};

/// _Tp, in a parameter that takes no part in deduction.
template <class _Tp>
using __gpubounds_value = typename std::remove_cv<_Tp>::type;

/// The type for which the hardware has _Tp's arithmetic.
template <class _Tp, bool _IsSigned>
using __gpubounds_word = typename std::conditional<
    std::is_floating_point<_Tp>::value, __gpubounds_value<_Tp>,
    typename std::conditional<
        sizeof(_Tp) == 8,
        typename std::conditional<_IsSigned, long long,
                                  unsigned long long>::type,
        typename std::conditional<_IsSigned, int, unsigned>::type>::type>::type;

#define __gpubounds_update(Name, Function, _IsSigned, Operand)                 \
  template <class _Tp>                                                         \
  __gpubounds_inline __gpubounds_value<_Tp> __nv_atomic_fetch_##Name(          \
      _Tp *__at, __gpubounds_value<_Tp> __value, int __order,                  \
      __gpubounds_scope) {                                                     \
    using _Word = __gpubounds_word<_Tp, _IsSigned>;                            \
    static_assert(sizeof(_Tp) == sizeof(_Word), "it must have 4 or 8 bytes");  \
    __gpubounds_fences __ordered(__order, __scope);                            \
    return Function((_Word *)__at, Operand);                                   \
  }                                                                            \
  template <class _Tp>                                                         \
  __gpubounds_inline void __nv_atomic_##Name(_Tp *__at,                        \
                                             __gpubounds_value<_Tp> __value,   \
                                             int __order, __gpubounds_scope) { \
    __nv_atomic_fetch_##Name(__at, __value, __order, __scope);                 \
  }
__gpubounds_update(add, atomicAdd_system, false, _Word(__value));
__gpubounds_update(sub, atomicAdd_system, false, -_Word(__value));
__gpubounds_update(and, atomicAnd_system, false, _Word(__value));
__gpubounds_update(or, atomicOr_system, false, _Word(__value));
__gpubounds_update(xor, atomicXor_system, false, _Word(__value));
__gpubounds_update(min, atomicMin_system, std::is_signed<_Tp>::value,
                   _Word(__value));
__gpubounds_update(max, atomicMax_system, std::is_signed<_Tp>::value,
                   _Word(__value));
#undef __gpubounds_update

template <class _Tp>
__gpubounds_inline void __nv_atomic_load(_Tp *__at,
                                         __gpubounds_value<_Tp> *__into,
                                         int __order, __gpubounds_scope) {
  __gpubounds_fences __ordered(__order, __scope);
  __scoped_atomic_load(__at, __into, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
}

template <class _Tp>
__gpubounds_inline void __nv_atomic_store(_Tp *__at,
                                          __gpubounds_value<_Tp> *__value,
                                          int __order, __gpubounds_scope) {
  __gpubounds_fences __ordered(__order, __scope);
  __scoped_atomic_store(__at, __value, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
}

template <class _Tp>
__gpubounds_inline bool
__nv_atomic_compare_exchange(_Tp *__at, __gpubounds_value<_Tp> *__expected,
                             __gpubounds_value<_Tp> *__value, bool, int __order,
                             int __failure_order, __gpubounds_scope) {
  bool __also_acquires =
      __failure_order != __NV_ATOMIC_RELAXED &&
      (__order == __NV_ATOMIC_RELEASE || __order < __failure_order);
  __gpubounds_fences __ordered(__also_acquires ? __NV_ATOMIC_SEQ_CST : __order,
                               __scope);
  return __scoped_atomic_compare_exchange(__at, __expected, __value, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                          __MEMORY_SCOPE_SYSTEM);
}

template <class _Tp>
__gpubounds_inline void __nv_atomic_exchange(_Tp *__at,
                                             __gpubounds_value<_Tp> *__value,
                                             __gpubounds_value<_Tp> *__into,
                                             int __order, __gpubounds_scope) {
  __gpubounds_fences __ordered(__order, __scope);
  if (sizeof(_Tp) != 4 && sizeof(_Tp) != 8)
    return __scoped_atomic_exchange(__at, __value, __into, __ATOMIC_RELAXED,
                                    __MEMORY_SCOPE_SYSTEM);
  // The builtin would give these two sizes the device's scope.
  typename std::conditional<sizeof(_Tp) == 8, unsigned long long,
                            unsigned>::type _Word;
  __builtin_memcpy(&_Word, __value, sizeof _Word);
  _Word = atomicExch_system((decltype(_Word) *)__at, _Word);
  __builtin_memcpy(__into, &_Word, sizeof _Word);
}

template <class _Tp>
__gpubounds_inline __gpubounds_value<_Tp>
__nv_atomic_load_n(_Tp *__at, int __order, __gpubounds_scope) {
  __gpubounds_value<_Tp> __value;
  __nv_atomic_load(__at, &__value, __order, __scope);
  return __value;
}

template <class _Tp>
__gpubounds_inline void __nv_atomic_store_n(_Tp *__at,
                                            __gpubounds_value<_Tp> __value,
                                            int __order, __gpubounds_scope) {
  __nv_atomic_store(__at, &__value, __order, __scope);
}

template <class _Tp>
__gpubounds_inline bool
__nv_atomic_compare_exchange_n(_Tp *__at, __gpubounds_value<_Tp> *__expected,
                               __gpubounds_value<_Tp> __value, bool __is_weak,
                               int __order, int __failure_order,
                               __gpubounds_scope) {
  return __nv_atomic_compare_exchange(__at, __expected, &__value, __is_weak,
                                      __order, __failure_order, __scope);
}

template <class _Tp>
__gpubounds_inline __gpubounds_value<_Tp>
__nv_atomic_exchange_n(_Tp *__at, __gpubounds_value<_Tp> __value, int __order,
                       __gpubounds_scope) {
  __gpubounds_value<_Tp> __old = __value;
  __nv_atomic_exchange(__at, &__value, &__old, __order, __scope);
  return __old;
}

// sm_90 compares and exchanges any type of 16 bytes.
template <class _Tp>
using __gpubounds_wide =
    typename std::enable_if<sizeof(_Tp) == 16 && alignof(_Tp) >= 16, _Tp>::type;
#define __gpubounds_wide_atomics(Suffix)                                       \
  template <class _Tp>                                                         \
  __gpubounds_inline __gpubounds_wide<_Tp> atomicCAS##Suffix(                  \
      _Tp *__at, _Tp __expected, _Tp __value) {                                \
    __nv_atomic_compare_exchange_n(__at, &__expected, __value, false,          \
                                   __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED);  \
    return __expected;                                                         \
  }                                                                            \
  template <class _Tp>                                                         \
  __gpubounds_inline __gpubounds_wide<_Tp> atomicExch##Suffix(_Tp *__at,       \
                                                              _Tp __value) {   \
    return __nv_atomic_exchange_n(__at, __value, __NV_ATOMIC_RELAXED);         \
  }
__gpubounds_wide_atomics();
__gpubounds_wide_atomics(_block);
__gpubounds_wide_atomics(_system);

#undef __gpubounds_extreme
#undef __gpubounds_extremes
#undef __gpubounds_vector_sums
#undef __gpubounds_wide_atomics
#undef __gpubounds_inline
#undef __gpubounds_scope
