// Libraries come and go, in a program that knows nothing of CUDA or the plugin.
// RUN: split-file --leading-lines %s %t
// RUN: %build -O2 -shared -fPIC -I%S %t/library.cu -o %t/first.so
// RUN: cp %t/first.so %t/second.so
// RUN: %clang %sanitizer %t/main.cpp -ldl -o %t/main
// RUN: %t/main %t/first.so 4 %t/second.so 4 %t/first.so 3 2>&1 | count 0
// RUN: not %t/main %t/first.so 5 2>&1 | FileCheck %s
// RUN: not %t/main %t/first.so 4 %t/second.so 4 %t/first.so 5 2>&1 | FileCheck %s
// RUN: not sh -c '"$0" $(for i in $(seq %if gpu %{10%} %else %{50%}); do echo "$1 4 $2 4"; done) "$1" 5' \
// RUN:   %t/main %t/first.so %t/second.so 2>&1 | FileCheck %s --implicit-check-not=gpubounds:

//--- library.cu
#include "../Inputs/Helpers.h"

// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel put(
// CHECK-NEXT:   library.cu:[[@LINE+4]]:
// CHECK-NEXT:   wrote element 4 of Y, which has 4
// CHECK-NEXT:   called from {{.*}}library.cu:[[@LINE+6]]
// CHECK-NEXT:   launched at {{.*}}library.cu:[[@LINE+6]]
KERNEL put(int *Y, const int *Count) { Y[*Count - 1] = 1; }

// It does not wait for the kernel, so dlclose must.
extern "C" void run(int Count) {
  int *Y = zeros(4);
  put<<<1, 1>>>(Y, holding({Count}));
  OK(cudaGetLastError());
}

//--- main.cpp
#include <cstdlib>
#include <dlfcn.h>

int main(int, char **Arguments) {
  for (char **Next = Arguments + 1; *Next; Next += 2) {
    void *Library = dlopen(Next[0], RTLD_NOW);
    if (!Library)
      abort();
    reinterpret_cast<void (*)(int)>(dlsym(Library, "run"))(atoi(Next[1]));
    dlclose(Library);
  }
}
