// With clang, a program sees nvcc's macros.
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc -mllvm -gpubounds-budget=0 -c %s -o %t.o
// RUN: %{nvcc} -DARCH=800,SPECIFIC=0,FAMILY=0 -gencode arch=compute_80,code=sm_90 -DLIBRARIES --extended-lambda -dc
// RUN: %{nvcc} -DARCH=900,SPECIFIC=900,FAMILY=900 -arch=sm_90a
// RUN: %{nvcc} -DARCH=1100,SPECIFIC=1100,FAMILY=1100 -arch=sm_110a
// RUN: rm -rf %t && mkdir %t
// RUN: %{nvcc} -DARCH=1000,SPECIFIC=0,FAMILY=1000 -arch=sm_100f --keep --keep-dir %t
// RUN: FileCheck %s < %t/nvcc-macros.compute_100f.ptx
// CHECK: .target sm_100f

#ifdef LIBRARIES
#include <cooperative_groups.h>
#include <cub/device/device_reduce.cuh>
#if !defined(__CUDACC_EXTENDED_LAMBDA__) || !defined(__CUDACC_RDC__)
#error
#endif
#endif

#if __CUDACC_VER_MAJOR__ * 1000 + __CUDACC_VER_MINOR__ * 10 != CUDA_VERSION
#error
#endif
static_assert(__CUDA_ARCH_LIST__ == ARCH);

#ifdef __CUDA_ARCH__
#if __CUDA_ARCH__ != ARCH || __CUDA_ARCH_SPECIFIC__ != SPECIFIC || __CUDA_ARCH_FAMILY_SPECIFIC__ != FAMILY
#error
#endif
#endif

__global__ void family() {
#if __CUDA_ARCH_FAMILY_SPECIFIC__ >= 1000
  asm volatile("tcgen05.fence::before_thread_sync;");
#endif
}
