// Stand-ins for cuBLAS, cuBLASLt and NCCL, which only count their calls.
#include "libraries.h"

#include <cstring>

extern "C" {

int NumCalls;

#define COUNTED(Name)                                                          \
  int counted##Name() asm(#Name);                                              \
  int counted##Name() { return ++NumCalls, 0; }
COUNTED(cublasSgemm_v2)
COUNTED(cublasDgemmStridedBatched_64)
COUNTED(cublasGemmEx)
COUNTED(cublasLtMatmul)
COUNTED(ncclAllGather)
COUNTED(ncclReduce)

int cublasLtMatrixLayoutGetAttribute(const int64_t *Of, int Which, void *Value,
                                     size_t Bytes, size_t *) {
  std::memcpy(Value, Of + Which, Bytes);
  return 0;
}
int cublasLtMatmulDescGetAttribute(const void *, int, void *, size_t,
                                   size_t *) {
  return 0;
}
int ncclCommCount(const Ranks *Of, int *Count) { return *Count = Of->Count, 0; }
int ncclCommUserRank(const Ranks *Of, int *Own) { return *Own = Of->Own, 0; }

} // extern "C"
