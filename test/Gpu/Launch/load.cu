// Heavy use: a right program stays silent, and a fault at its end is still found.
// RUN: %build -O2 -I%prefix/include -pthread %s -o %t
// DEFINE: %{faults} = FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=Sanitizer --implicit-check-not=failed:
// RUN: not %t threads 2>&1 | %{faults}
// RUN: not %t manyLaunches 2>&1 | %{faults}
// RUN: not %t manyRegions 2>&1 | %{faults}
// RUN: not %t forks 2>&1 | %{faults}
// RUN: %if double || whole-gpu %{ not %t nearlyFull 2>&1 | %{faults} %}

// The worker is killed while it has a query, each time that it is started.
// RUN: printf '#!/bin/sh\nhead -c 1 >> "$0.asked"; echo gpubounds: noise >&2; kill -9 $$\n' > %t.worker && chmod +x %t.worker && rm -f %t.worker.asked
// RUN: env GPUBOUNDS_OPTIONS=solver_path=%t.worker:solver_wait=1:cache_mb=0 not %t asksSolver 2>&1 | %{faults}
// RUN: test -s %t.worker.asked

// CHECK: all was well
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel put(
// CHECK: wrote element 4 of Y, which has 4

#include "../Inputs/Helpers.h"

#include <gpubounds/gpubounds.h>

#include <malloc.h>
#include <sys/wait.h>
#include <thread>
#include <unistd.h>

KERNEL put(int *Y, const int *Index) { Y[*Index] = 1; }
KERNEL count(int *Y, int N) {
  if (GLOBAL_ID < N)
    ++Y[GLOBAL_ID];
}
KERNEL follow(int **Slot) { ++**Slot; }
KERNEL point(int **Slot, int *To) { *Slot = To; }

void endWithFault(int *Four = zeros(4)) {
  finish();
  fputs("all was well\n", stderr);
  put<<<1, 1>>>(Four, holding({4}));
  finish();
}

/// Sanitizers make each call many times slower.
const int Million = getenv("SANITIZED") ? 50000 : 1000000;

void work(int Seed, const int *Zero) {
  cudaStream_t Stream;
  OK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  for (int Round = 0; Round < 100; ++Round) {
    int N = 1 + (Seed * 37 + Round * 11) % 300, *Y, **Slot, Result = 0;
    bool IsPool = (Seed + Round) % 4;
    OK(IsPool ? cudaMallocAsync(&Y, N * 4, Stream) : cudaMalloc(&Y, N * 4));
    OK(cudaMallocAsync(&Slot, 8, Stream));
    gpubounds_region_add(Slot, 8, "slot");
    OK(cudaMemsetAsync(Y, 0, N * 4, Stream));
    put<<<1, 1, 0, Stream>>>(Y, Zero);
    count<<<N / 32 + 1, 32, 0, Stream>>>(Y, N);
    point<<<1, 1, 0, Stream>>>(Slot, Y);
    follow<<<1, 1, 0, Stream>>>(Slot);
    OK(cudaMemcpyAsync(&Result, Y, 4, cudaMemcpyDeviceToHost, Stream));
    OK(cudaStreamSynchronize(Stream));
    REQUIRE(Result == 3);
    gpubounds_region_remove(Slot);
    OK(cudaFreeAsync(Slot, Stream));
    OK(IsPool ? cudaFreeAsync(Y, Stream) : cudaFree(Y));
  }
  OK(cudaStreamDestroy(Stream));
}

void threads() {
  std::vector<std::thread> All;
  int *Zero = zeros(1);
  finish();
  for (int I = 0; I < 16; ++I)
    All.emplace_back(work, I, Zero);
  for (std::thread &Each : All)
    Each.join();
  endWithFault();
}

void manyLaunches() {
  int *Y = zeros(64), *Zero = zeros(1), **Slot = slotWith(Y);
  auto heapAfter = [&](int Launches) {
    for (int I = 0; I < Launches; I += 3) {
      put<<<1, 1>>>(Y + I % 64, Zero);
      count<<<1, 1>>>(Y, I % 64);
      follow<<<1, 1>>>(Slot);
      if (I % 300 == 0)
        OK(cudaFree(zeros(1 + I % 1000)));
    }
    finish();
    return mallinfo2().uordblks + mallinfo2().hblkhd;
  };
  // The lists of freed buffers fill up first.
  for (int I = 0; I < 1500; ++I)
    OK(cudaFree(zeros(1)));
  size_t Before = heapAfter(Million / 10);
  REQUIRE(heapAfter(Million) < Before + (512 << 10));
  endWithFault();
}

void manyRegions() {
  int *Block = zeros(8 * Million), *Three = holding({3}), **Slot = slotWith(Block);
  for (int I = 0; I < Million; ++I)
    gpubounds_region_add(Block + 8 * I, 16, "part");
  for (int I = 0; I < Million; I += 97) {
    put<<<1, 1>>>(Block + 8 * I, Three);
    follow<<<1, 1>>>(Slot);
  }
  endWithFault(Block + 8 * (Million / 2));
}

/// Gives the status of a child that runs \p Body and the exit handlers.
int inChild(void (*Body)()) {
  pid_t Child = fork();
  if (!Child) {
    alarm(60);
    Body();
    exit(0);
  }
  int Status = -1;
  waitpid(Child, &Status, 0);
  return Status;
}

void forks() {
  // A child from before CUDA started is checked.
  REQUIRE(inChild([] { close(STDERR_FILENO), endWithFault(); }) == 1 << 8);
  // A later one ends at once, whatever locks its parent's threads held.
  int *Zero = zeros(1);
  finish();
  std::thread Busy(work, 0, Zero);
  for (int I = 0; I < 20; ++I)
    REQUIRE(inChild([] { gpubounds_region_remove(&Million); }) == 0);
  Busy.join();
  endWithFault();
}

void nearlyFull() {
  int *Four = zeros(4), *Index = holding({4}), *Zero = zeros(1), **Slot = slotWith(Four);
  count<<<1, 1>>>(Four, 1);
  OK(cudaFree(zeros(8 << 20)));
  void *Last = nullptr, *Next;
  for (size_t Bytes = size_t(1) << 36; Bytes >= 512; Bytes /= 2)
    while (cudaMalloc(&Next, Bytes) == cudaSuccess)
      Last = Next;
  REQUIRE(cudaGetLastError() == cudaErrorMemoryAllocation);
  // There is no room for a table of pointers, and none may be held back.
  put<<<1, 1>>>(Four, Zero);
  follow<<<1, 1>>>(Slot);
  REQUIRE(fetch(Four) == 2);
  OK(cudaFree(Last));
  OK(cudaMalloc(&Last, 512));
  fputs("all was well\n", stderr);
  put<<<1, 1>>>(Four, Index);
  finish();
}

/// It is right only for a block whose size is a power of two.
KERNEL doubling(int *Y) {
  for (unsigned Step = 1; Step < blockDim.x; Step *= 2)
    if (threadIdx.x % (2 * Step) == 0)
      Y[threadIdx.x + Step] = 1;
}

void asksSolver() {
  for (int Threads : {32, 64, 128}) {
    int *Y = zeros(Threads);
    doubling<<<1, opaque(Threads)>>>(Y);
    REQUIRE(fetch(Y + 1) == 1);
  }
  endWithFault();
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(threads), SCENARIO(manyLaunches), SCENARIO(manyRegions),
                                  SCENARIO(forks), SCENARIO(nearlyFull), SCENARIO(asksSolver)});
}
