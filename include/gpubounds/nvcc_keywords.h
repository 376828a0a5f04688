// nvcc's keywords that clang drops or refuses. Part of nvcc.h.
#pragma once
#pragma clang system_header

#undef __block_size__
#undef __cluster_dims__
#undef __inline_hint__
#undef __local_maxnreg__
#undef __managed__
#undef __maxnreg__
#undef __nv_pure__

// These only guide nvcc's optimiser.
#define __inline_hint__
#define __local_maxnreg__(Count)
#define __nv_pure__

// For the host, clang would warn that it ignores the third argument.
#ifndef __CUDA_ARCH__
#undef __launch_bounds__
#define __launch_bounds__(...)
#endif

#if __has_attribute(gpubounds_unconstructed)

#undef __shared__
#define __shared__ __attribute__((shared, gpubounds_unconstructed))
#define __managed__ __attribute__((device, section("__gpubounds_managed")))

#ifdef __CUDA_ARCH__
#define __gpubounds_keyword(Name, ...)                                         \
  __attribute__((annotate("gpubounds.nvcc." Name __VA_OPT__(, ) __VA_ARGS__)))
#else
#define __gpubounds_keyword(...)
#endif

#else

#define __gpubounds_keyword(...)                                               \
  _Pragma("GCC error \"this keyword of nvcc's needs the gpubounds plugin\"")
#define __managed__ __gpubounds_keyword()

#endif

#define __gpubounds_list(...) __VA_ARGS__
#define __maxnreg__(Count) __gpubounds_keyword("__maxnreg__", Count)
#define __cluster_dims__(...)                                                  \
  __gpubounds_keyword("__cluster_dims__", __VA_ARGS__)
#define __block_size__(Threads, ...)                                           \
  __gpubounds_keyword("__block_size__", __gpubounds_list Threads)              \
      __VA_OPT__(__cluster_dims__ __VA_ARGS__)

// A kernel with __block_size__ is launched as k<<<Clusters>>>().
extern "C" unsigned __cudaPushCallConfiguration(dim3, dim3 = 1, size_t, void *);
