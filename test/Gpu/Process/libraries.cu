// The calls of closed libraries are tested by their arguments, and a wrong one is
// not made.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang -shared -fPIC %S/Inputs/libraries.cpp -o libcublas.so
// RUN: %build -O2 %s %t/libcublas.so -o own
// RUN: %plain_build -O2 -DDRIVER %s %t/libcublas.so %driver -o foreign
// DEFINE: %{check} = FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not ./own 2>&1 | %{check}
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run ./own 2>&1 | %{check}
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run ./foreign 2>&1 | %{check}

// A suppressed call is made.
// RUN: echo '*:cublasSgemm' > suppressions
// RUN: env GPUBOUNDS_OPTIONS=suppressions=suppressions not ./own 2>&1 | FileCheck %s --check-prefix=MADE
// MADE-NOT: gpubounds:
// MADE:     failed: {{.*}}isRefused

#include "../Inputs/Helpers.h"
#include "Inputs/libraries.h"

#include <cuda.h>
#include <library_types.h>

using In = const void *;
// NOLINTBEGIN(readability-identifier-naming)
extern "C" {
extern int NumCalls;
int cublasSgemm_v2(In, int, int, int, int, int, In, In, int, In, int, In, In,
                   int);
int cublasDgemmStridedBatched_64(In, int, int, long, long, long, In, In, long,
                                 long, In, long, long, In, In, long, long, long);
int cublasGemmEx(In, int, int, int, int, int, In, In, int, int, In, int, int,
                 In, In, int, int, int, int);
int cublasLtMatmul(In, In, In, In, In, In, In, In, In, In, In, In, In, In,
                   size_t, In);
int ncclAllGather(In, In, size_t, int, In, In);
int ncclReduce(In, In, size_t, int, int, int, In, In);
}
// NOLINTEND(readability-identifier-naming)

char *bytes(size_t Count) {
#ifdef DRIVER
  CUdeviceptr Start;
  REQUIRE(!cuMemAlloc(&Start, Count));
  return reinterpret_cast<char *>(Start);
#else
  return zeros<char>(Count);
#endif
}

bool isRefused(int Status) {
  bool WasMade = NumCalls;
  NumCalls = 0;
  REQUIRE(WasMade == !Status);
  return Status;
}
#define RIGHT(Call) REQUIRE(!isRefused(Call))
#define WRONG(Call) REQUIRE(isRefused(Call))

const float One = 1, Zero = 0;

// The last column ends with its rows, not with its leading dimension.
void plain() {
  char *A = bytes(4 * (3 * 8 + 5)), *B = bytes(4 * 4 * 6), *C = bytes(4 * 5 * 6);
  RIGHT(cublasSgemm_v2(A, 0, 0, 5, 6, 4, &One, A, 8, B, 4, &One, C, 5));
  RIGHT(cublasSgemm_v2(A, 0, 1, 5, 6, 4, &One, A, 8, B, 6, &One, C, 5));
  // CHECK:      gpubounds: out-of-bounds read of 116 bytes in cublasSgemm
  // CHECK:        it reads bytes 0 to 115 of A, which has 112
  // CHECK:        A: points at byte 4 of 116 bytes
  // CHECK:        B: 96 bytes
  WRONG(cublasSgemm_v2(A, 0, 0, 5, 6, 4, &One, A + 4, 8, B, 4, &One, C, 5));
  // CHECK:      gpubounds: out-of-bounds read of 144 bytes in cublasSgemm
  WRONG(cublasSgemm_v2(A, 1, 0, 5, 6, 4, &One, A, 8, B, 4, &One, C, 5));
  // CHECK:      gpubounds: null-pointer write of 120 bytes in cublasSgemm
  WRONG(cublasSgemm_v2(A, 0, 0, 5, 6, 4, &One, A, 8, B, 4, &One, nullptr, 5));

  // These touch less, or are the library's to refuse.
  RIGHT(cublasSgemm_v2(A, 0, 0, 5, 6, 4, &Zero, nullptr, 8, nullptr, 4, &One, C, 5));
  RIGHT(cublasSgemm_v2(A, 0, 0, 5, 6, 0, &One, nullptr, 8, nullptr, 4, &One, C, 5));
  RIGHT(cublasSgemm_v2(A, 0, 0, 0, 6, 4, &One, nullptr, 8, nullptr, 4, &One, nullptr, 5));
  RIGHT(cublasSgemm_v2(A, 0, 0, 500, 6, 4, &One, A, 8, B, 4, &One, C, 5));

  constexpr int Half = CUDA_R_16F, Float = CUDA_R_32F, Compute = 68;
  RIGHT(cublasGemmEx(A, 0, 0, 5, 12, 4, &One, A, Half, 8, B, Half, 4, &One, C, Half, 5, Compute, 0));
  // CHECK:      gpubounds: out-of-bounds write of 240 bytes in cublasGemmEx
  WRONG(cublasGemmEx(A, 0, 0, 5, 12, 4, &One, A, Half, 8, B, Half, 4, &One, C, Float, 5, Compute, 0));
}

void batches() {
  const double Scale = 1;
  char *A = bytes(3 * 32), *B = bytes(32), *C = bytes(3 * 32), *Other = bytes(32);
  auto Multiply = [&](char *First, long Stride, long Count) {
    return cublasDgemmStridedBatched_64(A, 0, 0, 2, 2, 2, &Scale, First, 2, Stride,
                                        B, 2, 0, &Scale, C, 2, 4, Count);
  };
  RIGHT(Multiply(A, 4, 3));
  RIGHT(Multiply(A + 64, -4, 3));
  RIGHT(Multiply(B, (Other - B) / 8, 2));
  // CHECK: gpubounds: out-of-bounds read of 128 bytes in cublasDgemmStridedBatched
  WRONG(Multiply(A, 4, 4));
  // CHECK: gpubounds: out-of-bounds read of 96 bytes in cublasDgemmStridedBatched
  // CHECK:   before the start
  WRONG(Multiply(A + 32, -4, 3));
}

void described() {
  char *A = bytes(4 * 26), *D = bytes(4 * 9);
  Layout Square{CUDA_R_32F, 0, 3, 3, 3}, Rows{CUDA_R_32F, 1, 3, 6, 10},
      Columns{CUDA_R_32F, 0, 3, 6, 10}, Tiled{CUDA_R_32F, 2, 3, 6, 10};
  auto Multiply = [&](Layout &OfA, const float &Beta) {
    return cublasLtMatmul(A, A, &One, A, &OfA, A, &Square, &Beta, nullptr, &Square,
                          D, &Square, nullptr, nullptr, 0, nullptr);
  };
  RIGHT(Multiply(Rows, Zero));
  RIGHT(Multiply(Tiled, Zero));
  // CHECK: gpubounds: out-of-bounds read of 212 bytes in cublasLtMatmul
  WRONG(Multiply(Columns, Zero));
  // CHECK: gpubounds: null-pointer read of 36 bytes in cublasLtMatmul
  // CHECK:   C is null
  WRONG(Multiply(Rows, One));
}

void collectives() {
  constexpr int Float = 7;
  char *Own = bytes(40), *All = bytes(120);
  Ranks Three{3, 1}, Four{4, 1};
  RIGHT(ncclAllGather(Own, All, 10, Float, &Three, nullptr));
  // CHECK: gpubounds: out-of-bounds write of 160 bytes in ncclAllGather
  // CHECK:   of recvbuff, which has 120
  WRONG(ncclAllGather(Own, All, 10, Float, &Four, nullptr));
  RIGHT(ncclReduce(Own, nullptr, 10, Float, 0, 0, &Three, nullptr));
  // CHECK: gpubounds: null-pointer write of 40 bytes in ncclReduce
  WRONG(ncclReduce(Own, nullptr, 10, Float, 0, 1, &Three, nullptr));
}

int main(int, char **Arguments) {
  OK(cudaFree(nullptr));
  return runScenarios(Arguments, {SCENARIO(plain), SCENARIO(batches),
                                  SCENARIO(described), SCENARIO(collectives)});
}
