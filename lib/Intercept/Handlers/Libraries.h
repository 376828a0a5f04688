// The calls of cuBLAS and NCCL. Each handler only names its arguments. It does
// not make the call itself, so that the hooks see the library's launches.
#pragma once

#include "Intercept/LibraryOperands.h"

#include <library_types.h>

namespace gpubounds::handlers {

using Pointer = const void *;

template <cudaDataType Type>
int gemmStrided(const CudaCall &Call, void *, int OpA, int OpB, int64_t M,
                int64_t N, int64_t K, Pointer Alpha, Pointer A, int64_t Lda,
                int64_t StrideA, Pointer B, int64_t Ldb, int64_t StrideB,
                Pointer, Pointer C, int64_t Ldc, int64_t StrideC,
                int64_t Count) {
  return checkGemm(Call, {OpA, OpB, M, N, K, Count, Alpha, Type},
                   {A, Type, Lda, StrideA}, {B, Type, Ldb, StrideB},
                   {C, Type, Ldc, StrideC});
}

template <cudaDataType Type>
int gemm(const CudaCall &Call, void *, int OpA, int OpB, int64_t M, int64_t N,
         int64_t K, Pointer Alpha, Pointer A, int64_t Lda, Pointer B,
         int64_t Ldb, Pointer, Pointer C, int64_t Ldc) {
  return checkGemm(Call, {OpA, OpB, M, N, K, 1, Alpha, Type}, {A, Type, Lda},
                   {B, Type, Ldb}, {C, Type, Ldc});
}

template <cudaDataType Scale>
int gemmMixed(const CudaCall &Call, void *, int OpA, int OpB, int64_t M,
              int64_t N, int64_t K, Pointer Alpha, Pointer A, int TypeA,
              int64_t Lda, Pointer B, int TypeB, int64_t Ldb, Pointer,
              Pointer C, int TypeC, int64_t Ldc) {
  return checkGemm(Call, {OpA, OpB, M, N, K, 1, Alpha, Scale}, {A, TypeA, Lda},
                   {B, TypeB, Ldb}, {C, TypeC, Ldc});
}

inline int gemmStridedEx(const CudaCall &Call, void *, int OpA, int OpB,
                         int64_t M, int64_t N, int64_t K, Pointer Alpha,
                         Pointer A, int TypeA, int64_t Lda, int64_t StrideA,
                         Pointer B, int TypeB, int64_t Ldb, int64_t StrideB,
                         Pointer, Pointer C, int TypeC, int64_t Ldc,
                         int64_t StrideC, int64_t Count, int Compute, int) {
  return checkGemm(Call,
                   {OpA, OpB, M, N, K, Count, Alpha, scaleType(Compute, TypeC)},
                   {A, TypeA, Lda, StrideA}, {B, TypeB, Ldb, StrideB},
                   {C, TypeC, Ldc, StrideC});
}

inline int gemmEx(const CudaCall &Call, void *, int OpA, int OpB, int64_t M,
                  int64_t N, int64_t K, Pointer Alpha, Pointer A, int TypeA,
                  int64_t Lda, Pointer B, int TypeB, int64_t Ldb, Pointer,
                  Pointer C, int TypeC, int64_t Ldc, int Compute, int) {
  return checkGemm(Call,
                   {OpA, OpB, M, N, K, 1, Alpha, scaleType(Compute, TypeC)},
                   {A, TypeA, Lda}, {B, TypeB, Ldb}, {C, TypeC, Ldc});
}

template <class... Ts>
int matmul(const CudaCall &Call, void *, void *Operation, Pointer Alpha,
           Pointer A, void *OfA, Pointer B, void *OfB, Pointer Beta, Pointer C,
           void *OfC, Pointer D, void *OfD, Ts...) {
  return checkMatmul(Call, Operation,
                     {{{"A", A, OfA, Alpha},
                       {"B", B, OfB, Alpha},
                       {"C", C, OfC, Beta},
                       {"D", D, OfD, nullptr}}});
}

template <Share Sent, Share Received>
int rooted(const CudaCall &Call, Pointer From, Pointer To, size_t Count,
           int Type, int Root, void *Ranks, CUstream) {
  return checkCollective(Call, {From, Sent}, {To, Received}, Count, Type, Root,
                         Ranks);
}

template <Share Sent, Share Received>
int exchange(const CudaCall &Call, Pointer From, Pointer To, size_t Count,
             int Type, void *Ranks, CUstream Stream) {
  return rooted<Sent, Received>(Call, From, To, Count, Type, 0, Ranks, Stream);
}

template <Share Sent, Share Received>
int reduction(const CudaCall &Call, Pointer From, Pointer To, size_t Count,
              int Type, int, void *Ranks, CUstream Stream) {
  return rooted<Sent, Received>(Call, From, To, Count, Type, 0, Ranks, Stream);
}

inline int reduceToRoot(const CudaCall &Call, Pointer From, Pointer To,
                        size_t Count, int Type, int, int Root, void *Ranks,
                        CUstream Stream) {
  return rooted<Share::One, Share::OneAtRoot>(Call, From, To, Count, Type, Root,
                                              Ranks, Stream);
}

template <Share Sent, Share Received>
int oneBuffer(const CudaCall &Call, Pointer Own, size_t Count, int Type,
              int Root, void *Ranks, CUstream Stream) {
  return rooted<Sent, Received>(Call, Own, Own, Count, Type, Root, Ranks,
                                Stream);
}

} // namespace gpubounds::handlers
