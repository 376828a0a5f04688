// Device code computes what it does under nvcc, whatever the host's flags are.
// REQUIRES: gpu
// DEFINE: %{flags} =
// DEFINE: %{compare} = %toolkit/bin/nvcc -w -arch=sm_90 %{flags} %s -o %t.nvcc && %t.nvcc > %t.expected && \
// DEFINE:   %prefix/bin/gpubounds-nvcc --use-clang -w -arch=sm_90 %{flags} %s -o %t && %t > %t.got && diff %t.expected %t.got
// RUN: %{compare}
// REDEFINE: %{flags} = -Xcompiler -ffast-math,-O2
// RUN: %{compare}
// REDEFINE: %{flags} = --use_fast_math
// RUN: %{compare}
// REDEFINE: %{flags} = -prec-div=false -prec-sqrt=false -ftz=true -fmad=false
// RUN: %{compare}

#include "../Inputs/Helpers.h"

constexpr int Threads = 256, Most = 64;

__device__ unsigned punned(float *Real, unsigned *Bits) {
  *Real = 1;
  *Bits = 7;
  return __float_as_uint(*Real);
}

KERNEL compute(const float *X, unsigned *All, unsigned *Same) {
  unsigned *Y = All + threadIdx.x * Most, *Cell = Y + Most - 4;
  float A = X[threadIdx.x], B = X[(threadIdx.x + 1) % Threads];
  float Nan = __fdiv_rn(A - A, X[0]);
  for (float Result : {sqrtf(A), A / B, expf(-A), logf(B), A * 1e-39f})
    *Y++ = isnan(Result) ? 1 : __float_as_uint(Result);
  *Y++ = Nan != Nan;
  *Y++ = sizeof(pow(A, 2)) + sizeof(std::pow(A, 2));
  *Y++ = punned((float *)Cell, Same + (Cell - All));

  unsigned First;
  if (threadIdx.x % 32 == 0)
    First = __float_as_uint(B);
  *Y++ = __shfl_sync(~0u, First, 0);

  unsigned U = __float_as_uint(A) * 2654435761u, V = ~U * 40503u;
  for (unsigned Result : {__vmaxs2(U, V), __vcmpgts4(U, V), __vcmpeq2(U, U),
                          __vsubss4(U, V), __nv_bswap32(U)})
    *Y++ = Result;

  *Cell = U;
  atomicMax_system(Cell, V);
  *Y++ = __ldcg(Cell);
  atomicMin_block(Cell, U ^ V);
  *Y++ = __ldcg(Cell);

  __stcg((float4 *)Cell, float4{1, 2, 3, 4});
  atomicAdd((float4 *)Cell, float4{A, B, A, B});
}

int main() {
  std::vector<float> X(Threads);
  for (int I = 0; I < Threads; ++I)
    X[I] = I * 0.375f;
  unsigned *All = zeros<unsigned>(Threads * Most);
  compute<<<1, Threads>>>(holding(X), All, All);
  finish();
  std::vector<unsigned> Y(Threads * Most);
  OK(cudaMemcpy(Y.data(), All, Y.size() * sizeof Y[0], cudaMemcpyDefault));
  for (size_t I = 0; I < Y.size(); ++I)
    printf("thread %zu, result %zu: %x\n", I / Most, I % Most, Y[I]);
}
