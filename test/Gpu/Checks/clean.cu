// Right programs print nothing and compute the same, also with every check on.
// RUN: %build -O0 -mllvm -gpubounds-budget=0 %s -o %t && %t 2>&1 | count 0
// RUN: %build -O2 %s -o %t && %t 2>&1 | count 0

// Which error an invalid launch gives depends on CUDA's version.
// RUN: %plain_build -O2 %s -o %t.plain
// RUN: env SHOW_ERRORS=1 %t.plain > %t.expected
// RUN: env SHOW_ERRORS=1 %t | diff %t.expected -

#include "../Inputs/Helpers.h"

#include <sys/wait.h>
#include <thread>
#include <unistd.h>

__device__ int Symbol[16];

// The loaded index keeps a check in every launch.
KERNEL put(int *Y, const int *Index) { Y[*Index] = 7; }

void putAt(void *Base, int Index) {
  int *Y = static_cast<int *>(Base);
  put<<<1, 1>>>(Y, holding({Index}));
  finish();
  REQUIRE(fetch(Y + Index) == 7);
}

KERNEL range(int *Begin, int *End) {
  for (int *P = End; P != Begin;)
    *--P = 1;
}

// These sizes lie back to back, some of them even when padded.
void endPointers() {
  for (int Count : {1, 64, 128, 256, 1 << 18, 1 << 19})
    for (int *Y : {zeros(Count), zeros(Count), zeros(Count)}) {
      putAt(Y + Count, -1);
      putAt(Y + Count, -Count);
      range<<<1, 1>>>(Y + Count - 1, Y + Count);
      REQUIRE(fetch(Y + Count - 1) == 1);
    }
}

void oneBased() {
  for (int Count : {1, 64, 100, 128, 256})
    for (int *Y : {zeros(Count), zeros(Count), zeros(Count)}) {
      putAt(Y - 1, 1);
      putAt(Y - 1, Count);
    }
}

void everyMemory() {
  void *P, *Mapped;
  size_t Pitch;
  OK(cudaMallocManaged(&P, 64));
  putAt(P, 15);
  OK(cudaFree(P));
  OK(cudaMallocAsync(&P, 64, nullptr));
  putAt(P, 15);
  OK(cudaFreeAsync(P, nullptr));
  OK(cudaMallocHost(&P, 64));
  putAt(P, 15);
  OK(cudaFreeHost(P));
  OK(cudaMallocPitch(&P, &Pitch, 12, 3));
  putAt(P, 3 * Pitch / 4 - 1);
  OK(cudaFree(P));
  OK(cudaGetSymbolAddress(&P, Symbol));
  putAt(P, 15);
  P = aligned_alloc(4096, 4096);
  OK(cudaHostRegister(P, 4096, cudaHostRegisterMapped));
  OK(cudaHostGetDevicePointer(&Mapped, P, 0));
  putAt(Mapped, 1023);
  OK(cudaHostUnregister(P));
  free(P);
}

KERNEL nothing(int *Y, const int *Count) {
  memset(Y, 0, *Count);
  for (int I = 0; I < *Count; ++I)
    Y[I] = 1;
}

void emptyBuffers() {
  int *Empty;
  OK(cudaMalloc(&Empty, 0));
  nothing<<<1, 1>>>(Empty, zeros(1));
  nothing<<<1, 1>>>(nullptr, zeros(1));
  finish();
}

KERNEL viaShared(int *Out, const int *Index) {
  extern __shared__ int Dynamic[];
  __shared__ int Fixed[2];
  Dynamic[*Index] = 5;
  Fixed[*Index & 1] = 4;
  Symbol[0] = 3;
  __syncthreads();
  *Out = Dynamic[*Index] + Fixed[1];
}

void largeShared() {
  int *Out = zeros(1), Seen = 0;
  viaShared<<<1, 1, 8>>>(Out, holding({1}));
  OK(cudaFuncSetAttribute(viaShared, cudaFuncAttributeMaxDynamicSharedMemorySize,
                          60000));
  viaShared<<<1, 1, 60000>>>(Out, holding({14999}));
  finish();
  REQUIRE(fetch(Out) == 9);
  // Variants share the original's device variables.
  OK(cudaMemcpyFromSymbol(&Seen, Symbol, sizeof Seen));
  REQUIRE(Seen == 3);
}

KERNEL __launch_bounds__(64) bounded(int *Y, const int *Index) { Y[*Index] = 7; }

void invalidLaunches() {
  int *Y = zeros(1), *Index = zeros(1);
  auto Fails = [] {
    cudaError_t Error = cudaGetLastError();
    REQUIRE(Error != cudaSuccess);
    if (getenv("SHOW_ERRORS"))
      puts(cudaGetErrorName(Error));
  };
  put<<<opaque(0), 1>>>(Y, Index), Fails();
  put<<<1, opaque(0)>>>(Y, Index), Fails();
  put<<<1, opaque(2048)>>>(Y, Index), Fails();
  put<<<dim3(1, opaque(70000)), 1>>>(Y, Index), Fails();
  put<<<1, 1, opaque(1 << 20)>>>(Y, Index), Fails();
  bounded<<<1, opaque(128)>>>(Y, Index), Fails();
  cudaMalloc(&Index, opaque(size_t(1) << 50)), Fails();
  REQUIRE(fetch(Y) == 0);

  // A checked launch leaves an earlier error for the program to find.
  Index = zeros(1);
  put<<<opaque(0), 1>>>(Y, Index);
  put<<<1, 1024>>>(Y, Index), Fails();
  REQUIRE(fetch(Y) == 7);
}

void hostThreads() {
  std::vector<std::thread> Threads;
  for (int T = 1; T <= 4; ++T)
    Threads.emplace_back([T] {
      for (int Count = T; Count < 200; Count += 4) {
        int *Y = zeros(Count);
        putAt(Y, Count - 1);
        OK(cudaFree(Y));
      }
    });
  for (std::thread &T : Threads)
    T.join();
}

void reset() {
  for (int Count : {4, 400}) {
    putAt(zeros(Count), Count - 1);
    OK(cudaDeviceReset());
  }
}

void forked() {
  putAt(zeros(1), 0);
  fflush(stdout);
  pid_t Child = fork();
  if (!Child) {
    alarm(20);
    exit(0);
  }
  int Status = -1;
  REQUIRE(waitpid(Child, &Status, 0) == Child && Status == 0);
  putAt(zeros(1), 0);
}

// CUDA may be gone by now, so the calls may fail, but quietly.
struct AtExit {
  int *Y = nullptr, *Index = nullptr;
  ~AtExit() {
    if (Y)
      put<<<1, 1>>>(Y, Index);
    cudaFree(Y);
  }
} Last;

void staticDestructor() { Last.Y = zeros(1), Last.Index = zeros(1); }

int main(int, char **Arguments) {
  return runScenarios(
      Arguments, {SCENARIO(endPointers), SCENARIO(oneBased), SCENARIO(everyMemory),
                  SCENARIO(emptyBuffers), SCENARIO(largeShared),
                  SCENARIO(invalidLaunches), SCENARIO(hostThreads), SCENARIO(reset),
                  SCENARIO(forked), SCENARIO(staticDestructor)});
}
