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
#include "nvcc_keywords.h"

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

#if defined(GPUBOUNDS_AS_NVCC) && __has_attribute(gpubounds_unconstructed)
#define __NVCC__ 1
#pragma gpubounds_program_macro __NVCC__
#endif

#endif
