// Each row of the table passes its arguments as CUDA's own headers say.
// RUN: %clang -E -P -x c++ -D'SHIM(Name, Handler, Types)=@CONFORMS(Name, Types)' \
// RUN:   -D'HOOK(Name, Since, Handler, Types)=@CONFORMS(Name, Types)' %S/../../lib/Intercept/CudaCalls.def \
// RUN:   | sed 's/" *"//g; s/"//g' | tr @ '\012' | grep -v _pt > %t.all
// RUN: grep -v '(cublas\|(nccl' %t.all > %t.rows
// Two of cuBLAS's have overloads. Their twins for 64 bits have none.
// RUN: sh -c 'test ! -e %toolkit/include/cublasLt.h || grep "(cublas" %t.all | grep -v "(cublasGemm.*Ex,"' >> %t.rows
// RUN: sh -c 'test ! -e %toolkit/include/nccl.h || grep "(nccl" %t.all' >> %t.rows
// RUN: grep '(cuLaunchKernel,' %t.rows && grep '(cudaMemcpy2DAsync,' %t.rows
// RUN: %clang -fsyntax-only -w -isystem %toolkit/include -DROWS='"%t.rows"' %s

// RUN: echo 'CONFORMS(cudaMemset, (void *, size_t, size_t))' > %t.rows
// RUN: not %clang -fsyntax-only -w -isystem %toolkit/include -DROWS='"%t.rows"' %s 2>&1 | grep 'failed.*cudaMemset'

// For the driver's older and newer symbols.
#define __CUDA_API_VERSION_INTERNAL
#include <cuda.h>
#include <cuda_runtime_api.h>
#include <type_traits>

// As in crt/device_functions.h, which is only for nvcc.
extern "C" cudaError_t __cudaLaunchKernel(cudaKernel_t, dim3, dim3, void **,
                                          size_t, cudaStream_t);

// The libraries are not in every toolkit. They would bring overloads of cudart.
#define __CUDA_RUNTIME_H__
#if __has_include(<cublasLt.h>)
#include <cublasLt.h>
#include <cublas_v2.h>
#endif
#if __has_include(<nccl.h>)
#include <nccl.h>
#endif

template <class A, class B>
constexpr bool PassAlike =
    std::is_class_v<A> || std::is_class_v<B> ? std::is_same_v<A, B>
                                             : sizeof(A) == sizeof(B);

template <class Status, class... Theirs, class... Ours>
constexpr bool conforms(Status (*)(Theirs...), int (*)(Ours...)) {
  return sizeof(Status) == sizeof(int) && (PassAlike<Theirs, Ours> && ...);
}

#define CONFORMS(Name, Types)                                                  \
  static_assert(conforms(Name, (int(*) Types) nullptr), #Name);
#include ROWS
