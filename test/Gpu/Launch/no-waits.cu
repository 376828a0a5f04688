// No call waits for a stream that waits for the host, unless it does so without gpubounds too.
// REQUIRES: gpu
// RUN: %build -O2 %s -o %t -L%toolkit/lib64/stubs -lcuda
// RUN: %t preloaded 2>&1 | count 0
// RUN: %t warmedAsOriginal 2>&1 | count 0
// RUN: %t largeFrame 2>&1 | count 0
// RUN: %t memoryQuery 2>&1 | count 0
// RUN: %t tables 2>&1 | count 0
// RUN: not %t backlog 2>&1 | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:
// RUN: %t recursion 2>&1 | count 0
// RUN: env CUDA_MODULE_LOADING=EAGER %t recursionAtOnce 2>&1 | count 0
// RUN: %t boundedPool 2>&1 | count 0
// RUN: %if whole-gpu %{ %t stackMemory 2>&1 | count 0 %}

#include "../Inputs/Helpers.h"

#include <atomic>
#include <cuda.h>
#include <thread>

/// Holds a stream while it lives. It fails the test if that takes long.
class Gate {
public:
  Gate() {
    OK(cudaStreamCreateWithFlags(&Held, cudaStreamNonBlocking));
    OK(cudaStreamCreateWithFlags(&Free, cudaStreamNonBlocking));
    OK(cudaMallocHost(&Flag, sizeof *Flag));
    *Flag = 0;
    finish();
    REQUIRE(!cuStreamWaitValue32(Held, CUdeviceptr(Flag), 1,
                                 CU_STREAM_WAIT_VALUE_EQ));
    Watch = std::thread([this] {
      for (int Left = 2000; !IsOpen;
           std::this_thread::sleep_for(std::chrono::milliseconds(10)))
        REQUIRE(--Left);
    });
  }
  ~Gate() {
    OK(cudaStreamSynchronize(Free));
    *static_cast<volatile unsigned *>(Flag) = IsOpen = true;
    Watch.join();
    finish();
  }

  cudaStream_t Held, Free;

private:
  unsigned *Flag;
  std::atomic<bool> IsOpen{false};
  std::thread Watch;
};

template <int N> KERNEL put(int *Y, const int *Index) { Y[*Index + N] = 1; }

void preloaded() {
  int *Y = zeros(4), *Index = zeros(1), Blocks;
  cudaFuncAttributes Ignored;
  OK(cudaFuncGetAttributes(&Ignored, put<0>));
  OK(cudaOccupancyMaxActiveBlocksPerMultiprocessor(&Blocks, put<1>, 1, 0));
  OK(cudaFuncSetAttribute(put<2>, cudaFuncAttributeMaxDynamicSharedMemorySize,
                          0));
  OK(cudaFuncSetCacheConfig(put<3>, cudaFuncCachePreferL1));
  Gate G;
  for (auto *Kernel : {put<0>, put<1>, put<2>, put<3>})
    Kernel<<<1, 1, 0, G.Free>>>(Y, Index);
}

template <int N> KERNEL putIf(int *Y, int I) {
  if (*Y == 7)
    Y[I] = N;
}

void warmedAsOriginal() {
  int *Y = zeros(4);
  auto All = {putIf<0>, putIf<1>, putIf<2>, putIf<3>};
  for (auto *Kernel : All)
    Kernel<<<1, 1>>>(Y, 0);
  Gate G;
  for (auto *Kernel : All)
    Kernel<<<1, 1, 0, G.Free>>>(Y, opaque(100));
}

KERNEL spill(int *Y, int I) {
  volatile int Frame[1500];
  Frame[I % 1500u] = 1;
  if (*Y == 7)
    Y[I] = Frame[I % 1500u];
}

void largeFrame() {
  int *Y = zeros(1);
  spill<<<1, 1>>>(Y, 0);
  Gate G;
  spill<<<1, 1, 0, G.Free>>>(Y, opaque(100));
}

void memoryQuery() {
  int *Managed, *Pooled, *Plain = zeros(1 << 20);
  OK(cudaMallocManaged(&Managed, 1 << 20));
  OK(cudaMallocAsync(&Pooled, 1 << 20, nullptr));
  OK(cudaFree(Managed));
  OK(cudaFree(Plain));
  cudaPointerAttributes Kept;
  OK(cudaPointerGetAttributes(&Kept, Plain));
  REQUIRE(Kept.type == cudaMemoryTypeUnregistered);
  Gate G;
  OK(cudaFreeAsync(Pooled, G.Held));
  size_t Free, Total;
  OK(cudaMemGetInfo(&Free, &Total));
}

KERNEL follow(int **Slot) { ++**Slot; }

// The table is too large for a copy from pageable memory to return at once.
void tables() {
  int *Y = zeros(1), **Slot = slotWith(Y), *Ignored;
  for (int I = 0; I < 20000; ++I)
    OK(cudaMalloc(&Ignored, 4));
  follow<<<1, 1>>>(Slot);
  {
    Gate G;
    for (int I = 0; I < 12; ++I) {
      OK(cudaMalloc(&Ignored, 4));
      follow<<<1, 1, 0, G.Held>>>(Slot);
    }
  }
  REQUIRE(fetch(Y) == 13);
}

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel overrun(
KERNEL overrun(int **Slot) { (*Slot)[1] = 1; }

// Each launch that waits keeps the table that it was made with, and the last still has one.
void backlog() {
  constexpr int Rounds = 100;
  int *Ignored, *Y = zeros(1), **Slot = slotWith(Y);
  for (int I = 0; I < 20000; ++I)
    OK(cudaMalloc(&Ignored, 4));
  std::vector<int *> Pooled(Rounds);
  for (int *&Each : Pooled)
    OK(cudaMallocAsync(&Each, 4, nullptr));
  int **Slots = holding(Pooled);
  cudaFuncAttributes Loaded;
  OK(cudaFuncGetAttributes(&Loaded, overrun));
  follow<<<1, 1>>>(Slot);
  Gate G;
  for (int I = 0; I < Rounds; ++I) {
    follow<<<1, 1, 0, G.Held>>>(Slots + I);
    OK(cudaFreeAsync(Pooled[I], G.Held));
    if (I % 10 == 0)
      follow<<<1, 1, 0, G.Free>>>(Slot);
  }
  overrun<<<1, 1, 0, G.Held>>>(Slot);
}

__device__ int sum(const int *X, int Count) {
  return Count < 2 ? *X : sum(X, Count / 2) + sum(X + Count / 2, Count / 2);
}
KERNEL total(int *X, int Count) { *X = sum(X, Count); }

void recursionAtOnce() {
  int *X = holding(std::vector(8, 1));
  {
    Gate G;
    total<<<1, 1, 0, G.Free>>>(X, 8);
  }
  REQUIRE(fetch(X) == 8);
}

void recursion() {
  OK(cudaDeviceSetLimit(cudaLimitStackSize, 2048));
  cudaFuncAttributes Ignored;
  OK(cudaFuncGetAttributes(&Ignored, total));
  // CUDA's own first launch after that change waits.
  put<0><<<1, 1>>>(zeros(1), zeros(1));
  recursionAtOnce();
  size_t Limit = 0;
  OK(cudaDeviceGetLimit(&Limit, cudaLimitStackSize));
  REQUIRE(Limit == 2048);
}

// The memory for the variants' stack goes to the program when that needs it.
void stackMemory() {
  size_t Free, Total;
  int *X = holding(std::vector(8, 1)), *All;
  OK(cudaMemGetInfo(&Free, &Total));
  OK(cudaMalloc(&All, Free + (64 << 20)));
  REQUIRE(fetch(X) == 1);
}

void boundedPool() {
  constexpr size_t Most = 32 << 20, Block = 4096;
  cudaMemPoolProps Kind{
      cudaMemAllocationTypePinned, {}, {cudaMemLocationTypeDevice, 0}};
  Kind.maxSize = Most;
  cudaMemPool_t Pool;
  OK(cudaMemPoolCreate(&Pool, &Kind));
  OK(cudaDeviceSetMemPool(0, Pool));
  Gate G;
  std::vector<void *> All(Most / Block);
  for (int Round = 0; Round < 2; ++Round) {
    for (void *&One : All)
      OK(Round ? cudaMallocAsync(&One, Block, G.Held)
               : cudaMallocFromPoolAsync(&One, Block, Pool, G.Held));
    for (void *One : All)
      OK(cudaFreeAsync(One, G.Held));
  }
}

int main(int, char **Arguments) {
  return runScenarios(Arguments,
                      {SCENARIO(preloaded), SCENARIO(warmedAsOriginal),
                       SCENARIO(largeFrame), SCENARIO(memoryQuery), SCENARIO(tables),
                       SCENARIO(backlog), SCENARIO(recursion), SCENARIO(recursionAtOnce),
                       SCENARIO(stackMemory), SCENARIO(boundedPool)});
}
