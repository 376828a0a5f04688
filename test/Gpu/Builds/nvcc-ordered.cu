// With clang, the __nv_atomic functions compute what they do under nvcc.
// REQUIRES: gpu
// RUN: %toolkit/bin/nvcc -arch=sm_90 %s -o %t.nvcc && %t.nvcc > %t.expected
// RUN: %prefix/bin/gpubounds-nvcc --use-clang -arch=sm_90 %s -o %t
// RUN: %t > %t.got && diff %t.expected %t.got
// RUN: FileCheck %s < %t.got

#include "../Inputs/Helpers.h"

#include <type_traits>

constexpr int Blocks = 64, Most = 32;

template <class T> __global__ void update(T *At, T *Y, T Low, T High) {
  __nv_atomic_store(At, &Low, __NV_ATOMIC_RELEASE);
  *Y++ = __nv_atomic_fetch_add(At, High, __NV_ATOMIC_RELAXED);
  *Y++ = __nv_atomic_fetch_sub(At, Low, __NV_ATOMIC_ACQ_REL,
                               __NV_THREAD_SCOPE_DEVICE);
  __nv_atomic_add(At, High, __NV_ATOMIC_SEQ_CST, __NV_THREAD_SCOPE_BLOCK);
  __nv_atomic_load(At, Y++, __NV_ATOMIC_ACQUIRE);
  __nv_atomic_exchange(At, &Low, Y++, __NV_ATOMIC_RELAXED);
  T Expected = High;
  for (int Try = 0; Try < 2; ++Try) {
    *Y++ = __nv_atomic_compare_exchange(
        At, &Expected, &High, false, __NV_ATOMIC_ACQ_REL, __NV_ATOMIC_ACQUIRE);
    *Y++ = Expected;
  }
  if constexpr (std::is_integral_v<T>) {
    *Y++ = __nv_atomic_fetch_min(At, Low, __NV_ATOMIC_RELAXED);
    *Y++ = __nv_atomic_exchange_n(At, Low, __NV_ATOMIC_RELAXED);
    *Y++ = __nv_atomic_fetch_max(At, High, __NV_ATOMIC_RELAXED);
    *Y++ = __nv_atomic_fetch_xor(At, Low, __NV_ATOMIC_RELAXED);
    *Y++ = __nv_atomic_fetch_or(At, High, __NV_ATOMIC_RELAXED);
    *Y++ = __nv_atomic_fetch_and(At, Low, __NV_ATOMIC_RELAXED);
    *Y++ = __nv_atomic_load_n(At, __NV_ATOMIC_RELAXED);
  }
}

template <class T> void show(const char *Name) {
  T *Y = zeros<T>(Most), Got[Most];
  update<<<1, 1>>>(Y, Y + 1, T(-6), T(19));
  finish();
  cudaMemcpy(Got, Y, sizeof Got, cudaMemcpyDeviceToHost);
  printf("%s", Name);
  for (T Value : Got)
    printf(" %.20Lg", (long double)Value);
  printf("\n");
}

// Without the orders, a block would add to a stale count.
KERNEL count(unsigned *Lock, unsigned *Count) {
  for (int Round = 0; Round < 100; ++Round) {
    while (__nv_atomic_exchange_n(Lock, 1u, __NV_ATOMIC_ACQUIRE,
                                  __NV_THREAD_SCOPE_DEVICE))
      ;
    ++*Count;
    __nv_atomic_store_n(Lock, 0u, __NV_ATOMIC_RELEASE,
                        __NV_THREAD_SCOPE_DEVICE);
  }
}

int main() {
  // CHECK: int -6 -6 13 38 38 0 -6 1 -6 19 -6 -6 19 -23 -5 -6 0
  show<int>("int");
  show<unsigned>("unsigned");
  show<unsigned long long>("wide");
  // CHECK: float 19 -6 13 38 38 0 -6 1 -6 0
  show<float>("float");
  show<double>("double");

  unsigned *Count = zeros<unsigned>(1), Got;
  count<<<Blocks, 1>>>(zeros<unsigned>(1), Count);
  finish();
  cudaMemcpy(&Got, Count, sizeof Got, cudaMemcpyDeviceToHost);
  // CHECK: count 6400
  printf("count %u\n", Got);
}
