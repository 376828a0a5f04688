// Launches with four pointers that several cases time.
#pragma once

#include "Harness.h"

namespace bench {

// Templates, so that a case holds only the kernels that it launches.
template <class T>
__global__ void tinyIndexed(int N, const int *Index, const T *A, const T *B,
                            T *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = A[Index[I]] + B[I];
}

template <class T>
__global__ void tinyLoaded(int N, T *const *Rows, const T *A, const T *B,
                           T *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Rows[0][I] + A[I] + B[I];
}

/// If \p Varies, each launch differs from the last.
template <class T> void timeIndexed(const Run &Bench, bool Varies = false) {
  const int N = 32;
  Buffer<int> Index(N, randomIndices(1, N));
  Buffer<T> A(N, randomValues(2));
  Buffer<T> B(N, randomValues(3));
  Buffer<T> Out(N);
  int Count = 0;
  Bench.timeLaunch(Out, [&] {
    int IsOther = Varies && Count++ % 2;
    tinyIndexed<<<1, N>>>(N - IsOther, Index.data(), (IsOther ? B : A).data(),
                          B.data(), Out.data());
  });
}

template <class T> void timeLoaded(const Run &Bench) {
  const int N = 32;
  Buffer<T> A(N, randomValues(2));
  Buffer<T> B(N, randomValues(3));
  Buffer<T *> Rows(1, [&](int) { return A.data(); });
  Buffer<T> Out(N);
  Bench.timeLaunch(Out, [&] {
    tinyLoaded<<<1, N>>>(N, Rows.data(), A.data(), B.data(), Out.data());
  });
}

/// Each round leaves one more allocation live.
template <class T> void timeRounds(const Run &Bench, int Rounds) {
  const int N = 32;
  Buffer<T> A(N, randomValues(2));
  Buffer<T *> Rows(1, [&](int) { return A.data(); });
  Buffer<T> Out(N);
  Bench.timeOnce(Out, Bench.size(Rounds, Rounds / 10), [&] {
    T *Fresh = nullptr;
    check(cudaMalloc(&Fresh, CrowdBytes), "cudaMalloc");
    tinyLoaded<<<1, N>>>(N, Rows.data(), A.data(), A.data(), Out.data());
  });
}

} // namespace bench
