// A program that goes on after a fault ends as usual, but for its status.
// RUN: %build -O2 %s -o %t
// RUN: bash -c 'GPUBOUNDS_OPTIONS=halt_on_error=0:exitcode=7 %t %t.txt; echo "status $?"' 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=FILE < %t.txt

// CHECK: gpubounds: out-of-bounds write
// CHECK: status 7
// FILE: from main
// FILE-NEXT: from a destructor

#include <cstdio>

__global__ void poke(int *Out, int At) { Out[At] = 1; }

static struct Log {
  ~Log() { std::fputs("from a destructor\n", File); }
  std::FILE *File;
} Results;

int main(int, char **Argv) {
  Results.File = std::fopen(Argv[1], "w");
  int *Out;
  volatile int At = 1;
  cudaMalloc(&Out, sizeof(int));
  poke<<<1, 1>>>(Out, At);
  cudaDeviceSynchronize();
  std::fputs("from main\n", Results.File);
}
