// What nvcc gives a source unasked, and clang does not. Use it with -include.
// Its parts use reserved names, since a macro such as -DA=1 comes before them.
#pragma once
#pragma clang system_header

#if defined(__clang__) && defined(__CUDA__)

// nvcc's own headers bring these. Without <math.h>, sqrt(1.0f) is a double.
#include <cmath>
#include <ctype.h>
#include <math.h>
#include <new>
#include <time.h>
#include <type_traits>
#include <utility>

#include "nvcc_atomics.h"
#include "nvcc_functions.h"
#include "nvcc_ordered.h"

// clang would drop these keywords in silence.
#ifndef __gpubounds_keyword
#define __gpubounds_keyword(...)                                               \
  _Pragma(                                                                     \
      "GCC error \"clang lacks this keyword, so build this file with nvcc\"")
#endif
#undef __block_size__
#undef __cluster_dims__
#undef __managed__
#undef __maxnreg__
#define __block_size__(...) __gpubounds_keyword()
#define __cluster_dims__(...) __gpubounds_keyword()
#define __managed__ __gpubounds_keyword() __attribute__((device))
#define __maxnreg__(...) __gpubounds_keyword()

// For the host, clang would warn that it ignores the third argument.
#ifndef __CUDA_ARCH__
#undef __launch_bounds__
#define __launch_bounds__(...)
#endif

#ifndef __CUDACC_VER_MAJOR__
#define __CUDACC_VER_MAJOR__ (CUDA_VERSION / 1000)
#define __CUDACC_VER_MINOR__ (CUDA_VERSION % 1000 / 10)
#define __CUDACC_VER_BUILD__ 0
#endif

#if defined(__CLANG_RDC__) && !defined(__CUDACC_RDC__)
#define __CUDACC_RDC__ 1
#endif

// clang tells a target such as sm_90a only by these.
#if defined(__CUDA_ARCH_FEAT_SM90_ALL) ||                                      \
    defined(__CUDA_ARCH_FEAT_SM100_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM101_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM103_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM110_ALL) ||                                     \
    defined(__CUDA_ARCH_FEAT_SM120_ALL) || defined(__CUDA_ARCH_FEAT_SM121_ALL)
#define __CUDA_ARCH_SPECIFIC__ __CUDA_ARCH__
#define __CUDA_ARCH_FAMILY_SPECIFIC__ __CUDA_ARCH__
#endif

// cooperative_groups.h has clusters only for the compilers that it knows.
#ifndef _CG_CLUSTER_INTRINSICS_AVAILABLE
#define _CG_CLUSTER_INTRINSICS_AVAILABLE 1
#endif

#endif
