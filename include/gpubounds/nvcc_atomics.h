// The atomic functions that clang lacks, or has with another meaning than nvcc.
// Part of nvcc.h.
#pragma once
#pragma clang system_header

#include "nvcc_functions.h"

// With a scope, clang's compare unsigned numbers as signed ones.
#define __gpubounds_extreme(Name, Instruction, Type, Register)                 \
  static __device__ __gpubounds_preferred Type Name(Type *At, Type Value) {    \
    Type Old;                                                                  \
    asm volatile(Instruction " %0, [%1], %2;"                                  \
                 : "=" Register(Old)                                           \
                 : "l"(At), Register(Value)                                    \
                 : "memory");                                                  \
    return Old;                                                                \
  }
#define __gpubounds_extremes(Name, Instruction)                                \
  __gpubounds_extreme(Name, Instruction ".u32", unsigned, "r");                \
  __gpubounds_extreme(Name, Instruction ".u64", unsigned long long, "l")

// clang's are dropped when their result is not used.
#define __gpubounds_vector_sums(Name, Instruction)                             \
  static __device__ __gpubounds_preferred float2 Name(float2 *At, float2 V) {  \
    float2 Old;                                                                \
    asm volatile(Instruction ".v2.f32 {%0, %1}, [%2], {%3, %4};"               \
                 : "=f"(Old.x), "=f"(Old.y)                                    \
                 : "l"(At), "f"(V.x), "f"(V.y)                                 \
                 : "memory");                                                  \
    return Old;                                                                \
  }                                                                            \
  static __device__ __gpubounds_preferred float4 Name(float4 *At, float4 V) {  \
    float4 Old;                                                                \
    asm volatile(Instruction                                                   \
                 ".v4.f32 {%0, %1, %2, %3}, [%4], {%5, %6, %7, %8};"           \
                 : "=f"(Old.x), "=f"(Old.y), "=f"(Old.z), "=f"(Old.w)          \
                 : "l"(At), "f"(V.x), "f"(V.y), "f"(V.z), "f"(V.w)             \
                 : "memory");                                                  \
    return Old;                                                                \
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
#define __gpubounds_scope int Scope = __NV_THREAD_SCOPE_SYSTEM

__gpubounds_inline void __nv_atomic_thread_fence(int Order, __gpubounds_scope) {
  if (Order == __NV_ATOMIC_RELAXED)
    return;
  if (Scope <= __NV_THREAD_SCOPE_BLOCK)
    __threadfence_block();
  else if (Scope <= __NV_THREAD_SCOPE_DEVICE)
    __threadfence();
  else
    __threadfence_system();
}

/// Orders the operation that is made during its life.
struct __gpubounds_fences {
  __gpubounds_inline __gpubounds_fences(int Order, int Scope)
      : Order(Order), Scope(Scope) {
    if (Order >= __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(Order, Scope);
  }
  __gpubounds_inline ~__gpubounds_fences() {
    if (Order != __NV_ATOMIC_RELEASE)
      __nv_atomic_thread_fence(Order, Scope);
  }
  int Order, Scope;
};

/// T, in a parameter that takes no part in deduction.
template <class T> using __gpubounds_value = typename std::remove_cv<T>::type;

/// The type for which the hardware has T's arithmetic.
template <class T, bool IsSigned>
using __gpubounds_word = typename std::conditional<
    std::is_floating_point<T>::value, __gpubounds_value<T>,
    typename std::conditional<
        sizeof(T) == 8,
        typename std::conditional<IsSigned, long long,
                                  unsigned long long>::type,
        typename std::conditional<IsSigned, int, unsigned>::type>::type>::type;

#define __gpubounds_update(Name, Function, IsSigned, Operand)                  \
  template <class T>                                                           \
  __gpubounds_inline __gpubounds_value<T> __nv_atomic_fetch_##Name(            \
      T *At, __gpubounds_value<T> Value, int Order, __gpubounds_scope) {       \
    using Word = __gpubounds_word<T, IsSigned>;                                \
    static_assert(sizeof(T) == sizeof(Word), "it must have 4 or 8 bytes");     \
    __gpubounds_fences Ordered(Order, Scope);                                  \
    return Function((Word *)At, Operand);                                      \
  }                                                                            \
  template <class T>                                                           \
  __gpubounds_inline void __nv_atomic_##Name(                                  \
      T *At, __gpubounds_value<T> Value, int Order, __gpubounds_scope) {       \
    __nv_atomic_fetch_##Name(At, Value, Order, Scope);                         \
  }
__gpubounds_update(add, atomicAdd_system, false, Word(Value));
__gpubounds_update(sub, atomicAdd_system, false, -Word(Value));
__gpubounds_update(and, atomicAnd_system, false, Word(Value));
__gpubounds_update(or, atomicOr_system, false, Word(Value));
__gpubounds_update(xor, atomicXor_system, false, Word(Value));
__gpubounds_update(min, atomicMin_system, std::is_signed<T>::value,
                   Word(Value));
__gpubounds_update(max, atomicMax_system, std::is_signed<T>::value,
                   Word(Value));
#undef __gpubounds_update

template <class T>
__gpubounds_inline void __nv_atomic_load(T *At, __gpubounds_value<T> *Into,
                                         int Order, __gpubounds_scope) {
  __gpubounds_fences Ordered(Order, Scope);
  __scoped_atomic_load(At, Into, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
}

template <class T>
__gpubounds_inline void __nv_atomic_store(T *At, __gpubounds_value<T> *Value,
                                          int Order, __gpubounds_scope) {
  __gpubounds_fences Ordered(Order, Scope);
  __scoped_atomic_store(At, Value, __ATOMIC_RELAXED, __MEMORY_SCOPE_SYSTEM);
}

template <class T>
__gpubounds_inline bool
__nv_atomic_compare_exchange(T *At, __gpubounds_value<T> *Expected,
                             __gpubounds_value<T> *Value, bool, int Order,
                             int FailureOrder, __gpubounds_scope) {
  bool AlsoAcquires = FailureOrder != __NV_ATOMIC_RELAXED &&
                      (Order == __NV_ATOMIC_RELEASE || Order < FailureOrder);
  __gpubounds_fences Ordered(AlsoAcquires ? __NV_ATOMIC_SEQ_CST : Order, Scope);
  return __scoped_atomic_compare_exchange(At, Expected, Value, false,
                                          __ATOMIC_RELAXED, __ATOMIC_RELAXED,
                                          __MEMORY_SCOPE_SYSTEM);
}

template <class T>
__gpubounds_inline void __nv_atomic_exchange(T *At, __gpubounds_value<T> *Value,
                                             __gpubounds_value<T> *Into,
                                             int Order, __gpubounds_scope) {
  __gpubounds_fences Ordered(Order, Scope);
  if (sizeof(T) != 4 && sizeof(T) != 8)
    return __scoped_atomic_exchange(At, Value, Into, __ATOMIC_RELAXED,
                                    __MEMORY_SCOPE_SYSTEM);
  // The builtin would give these two sizes the device's scope.
  typename std::conditional<sizeof(T) == 8, unsigned long long, unsigned>::type
      Word;
  __builtin_memcpy(&Word, Value, sizeof Word);
  Word = atomicExch_system((decltype(Word) *)At, Word);
  __builtin_memcpy(Into, &Word, sizeof Word);
}

template <class T>
__gpubounds_inline __gpubounds_value<T> __nv_atomic_load_n(T *At, int Order,
                                                           __gpubounds_scope) {
  __gpubounds_value<T> Value;
  __nv_atomic_load(At, &Value, Order, Scope);
  return Value;
}

template <class T>
__gpubounds_inline void __nv_atomic_store_n(T *At, __gpubounds_value<T> Value,
                                            int Order, __gpubounds_scope) {
  __nv_atomic_store(At, &Value, Order, Scope);
}

template <class T>
__gpubounds_inline bool
__nv_atomic_compare_exchange_n(T *At, __gpubounds_value<T> *Expected,
                               __gpubounds_value<T> Value, bool IsWeak,
                               int Order, int FailureOrder, __gpubounds_scope) {
  return __nv_atomic_compare_exchange(At, Expected, &Value, IsWeak, Order,
                                      FailureOrder, Scope);
}

template <class T>
__gpubounds_inline __gpubounds_value<T>
__nv_atomic_exchange_n(T *At, __gpubounds_value<T> Value, int Order,
                       __gpubounds_scope) {
  __gpubounds_value<T> Old = Value;
  __nv_atomic_exchange(At, &Value, &Old, Order, Scope);
  return Old;
}

// sm_90 compares and exchanges any type of 16 bytes.
template <class T>
using __gpubounds_wide =
    typename std::enable_if<sizeof(T) == 16 && alignof(T) >= 16, T>::type;
#define __gpubounds_wide_atomics(Suffix)                                       \
  template <class T>                                                           \
  __gpubounds_inline __gpubounds_wide<T> atomicCAS##Suffix(T *At, T Expected,  \
                                                           T Value) {          \
    __nv_atomic_compare_exchange_n(At, &Expected, Value, false,                \
                                   __NV_ATOMIC_RELAXED, __NV_ATOMIC_RELAXED);  \
    return Expected;                                                           \
  }                                                                            \
  template <class T>                                                           \
  __gpubounds_inline __gpubounds_wide<T> atomicExch##Suffix(T *At, T Value) {  \
    return __nv_atomic_exchange_n(At, Value, __NV_ATOMIC_RELAXED);             \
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
