// What the calls of cuBLAS and NCCL touch, by their documentation. Each check
// gives abi::PassOn, or the library's status for a bad argument.
#pragma once

#include "Runtime/Requests.h"

namespace gpubounds::handlers {

struct Product {
  int OpA, OpB; ///< 0 if it is not transposed.
  int64_t M, N, K, Count;
  const void *Alpha;
  int ScaleType;
};

/// Its sizes count elements of a cudaDataType.
struct Matrix {
  const void *Base;
  int Type;
  int64_t Leading, Stride = 0;
};

/// That of alpha and beta, for a cublasComputeType_t.
int scaleType(int Compute, int ResultType);
int checkGemm(const CudaCall &Call, const Product &P, const Matrix &A,
              const Matrix &B, const Matrix &C);

/// An operand of cuBLASLt.
struct Described {
  const char *Name;
  const void *Base;
  void *Layout;
  const void *Scale; ///< Null for the result.
};
int checkMatmul(const CudaCall &Call, void *Operation,
                const std::array<Described, 4> &Operands);

/// How many times a collective's count a buffer holds: once, or once for each
/// rank, and perhaps only at the root.
enum class Share { None, One, All, OneAtRoot, AllAtRoot };
struct SharedBuffer {
  const void *Base;
  Share Holds;
};
int checkCollective(const CudaCall &Call, SharedBuffer Sent,
                    SharedBuffer Received, uint64_t Count, int Type, int Root,
                    void *Ranks);

} // namespace gpubounds::handlers
