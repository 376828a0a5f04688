// A kernel that is called like a function is refused, whatever is on the stack.
// RUN: %build -O0 %s -o %t && %t 2>&1 | FileCheck %s --implicit-check-not=gpubounds:
// RUN: %build -O2 %s -o %t && %t 2>&1 | FileCheck %s --implicit-check-not=gpubounds:

// What the stack holds there is chance, so the stub must be seen to clear it.
// RUN: %cuda -O0 --cuda-host-only -S -emit-llvm %s -o - | FileCheck %s --check-prefix=STUB
// STUB:      store %struct.dim3 zeroinitializer
// STUB:      store ptr null, ptr [[STREAM:%[a-z0-9_]+]]
// STUB-NEXT: call {{.*}}__cudaPopCallConfiguration({{.*}}, ptr [[STREAM]])

#include "../Inputs/Helpers.h"

KERNEL count(int *Launches) { ++*Launches; }

template <class Kernel> [[gnu::noinline]] void call(Kernel Function, int *Launches) { Function(Launches); }

[[gnu::noinline]] void fillStack() {
  volatile int Words[1024];
  for (volatile int &Word : Words)
    Word = 1;
}

// CHECK: refused, after 1 launch
int main() {
  int *Launches = zeros(1);
  count<<<1, 1>>>(Launches);
  fillStack();
  call(count, Launches);
  REQUIRE(cudaGetLastError() != cudaSuccess);
  printf("refused, after %d launch\n", fetch(Launches));
}
