// A read before a buffer is found whatever its size and kind.
// REQUIRES: gpu
// RUN: %build -O2 %s -o %t
// RUN: %t apart 2>&1 | count 0
// RUN: %t attached 2>&1 | count 0
// RUN: not %t before 2>&1 | FileCheck %s
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel pick(
// CHECK:   read element -1 of X

#include "../Inputs/Helpers.h"

#include <algorithm>

constexpr size_t KiB = 1024, MiB = KiB * KiB;

KERNEL pick(int *Y, const int *X, const int *Index) { *Y = X[*Index]; }

std::vector<char *> allocate(int Count, size_t Bytes, int Kind) {
  std::vector<char *> All(Count);
  size_t Pitch;
  for (char *&One : All)
    OK(Kind == 0   ? cudaMalloc(&One, Bytes)
       : Kind == 1 ? cudaMallocManaged(&One, Bytes)
       : Kind == 2 ? cudaMallocHost(&One, Bytes)
       : Kind == 3 ? cudaMallocAsync(&One, Bytes, nullptr)
                   : cudaMallocPitch(&One, &Pitch, 1024, Bytes / 1024));
  std::sort(All.begin(), All.end());
  return All;
}

void apart() {
  int *Y = zeros(1), *Last = slotWith(-1);
  for (int Kind = 0; Kind < 5; ++Kind)
    for (size_t Bytes : {128 * KiB, 256 * KiB, 512 * KiB, 2 * MiB, 8 * MiB, 32 * MiB}) {
      std::vector<char *> All = allocate(12, Bytes, Kind);
      int Touching = 0;
      for (size_t I = 1; I < All.size(); ++I)
        Touching += All[I - 1] + Bytes == All[I];
      // A guard needs the addresses after its buffer, which in a hole may be taken.
      REQUIRE(Touching <= (Bytes == 2 * MiB || Bytes == 8 * MiB ? 2 : 0));
      for (char *One : All)
        pick<<<1, 1>>>(Y, reinterpret_cast<int *>(untraced(One + Bytes)), Last);
      finish();
      for (char *One : All)
        OK(Kind == 2 ? cudaFreeHost(One) : cudaFree(One));
    }
}

void attached() {
  OK(cudaStreamAttachMemAsync(nullptr, allocate(1, 1000, 1)[0], 1000, cudaMemAttachGlobal));
  finish();
}

void before() {
  pick<<<1, 1>>>(zeros(1), reinterpret_cast<int *>(allocate(4, 2 * MiB, 0)[3]), slotWith(-1));
}

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(apart), SCENARIO(attached), SCENARIO(before)});
}
