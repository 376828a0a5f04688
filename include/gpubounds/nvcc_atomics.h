// The atomic functions that clang has with another meaning than nvcc.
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

#undef __gpubounds_extreme
#undef __gpubounds_extremes
#undef __gpubounds_vector_sums
