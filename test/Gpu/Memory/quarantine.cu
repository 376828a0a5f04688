// A right program cannot tell that freed memory is kept.
// RUN: %build -O2 %s -o %t
// RUN: %t 2>&1 | count 0
// RUN: env GPUBOUNDS_OPTIONS=quarantine_mb=0 %t 2>&1 | count 0
// RUN: %if double %{ env GPUBOUNDS_OPTIONS=quarantine_mb=30000 %t huge 2>&1 | count 0 %}

#include "../Inputs/Helpers.h"

#include <memory>

KERNEL late(int *Done, int *Scratch) {
  for (int I = 0; I < 100; ++I)
    __nanosleep(100000);
  *Done = *Scratch = 1;
}

size_t freeBytes() {
  size_t Free, Total;
  OK(cudaMemGetInfo(&Free, &Total));
  return Free;
}

int main(int Count, char **) {
  int *Done, *Scratch = zeros(1);
  OK(cudaMallocHost(&Done, 4));
  cudaStream_t Stream;
  OK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));
  *Done = 0;
  late<<<1, 1, 0, Stream>>>(Done, Scratch);
  OK(cudaFree(Scratch));
  REQUIRE(*static_cast<volatile int *>(Done) == 1);

  // Other processes may be using a real GPU, so only the double's figure holds still.
  int Processors = 0;
  OK(cudaDeviceGetAttribute(&Processors, cudaDevAttrMultiProcessorCount, 0));
  size_t Before = freeBytes();
  for (int I = 0; I < 600; ++I)
    std::unique_ptr<int, decltype(&cudaFree)>(zeros(I % 50 ? 100 : 4 << 20), &cudaFree);
  REQUIRE(Processors > 1 || freeBytes() == Before);

  for (int I = 0; I < 600; ++I) {
    OK(cudaMallocAsync(&Scratch, I % 50 ? 400 : 16 << 20, Stream));
    OK(cudaMemsetAsync(Scratch, 0, 400, Stream));
    OK(cudaFreeAsync(Scratch, Stream));
  }
  finish();
  REQUIRE(Processors > 1 || freeBytes() == Before);

  // The second fits only if the first is really freed.
  for (int I = 0; Count > 1 && I < 2; ++I) {
    OK(cudaMalloc(&Scratch, size_t(20) << 30));
    OK(cudaFree(Scratch));
  }
  finish();
}
