// Under -fgpu-rdc, a function in another file is checked if that file has the plugin.
// DEFINE: %{rdc} = -fgpu-rdc --offload-new-driver
// RUN: %cuda -O2 %{rdc} -c %s -o %t.main.o
// RUN: %cuda -O2 %{rdc} -c %s -DLIBRARY -o %t.checked.o
// RUN: %plain_cuda -O2 %{rdc} -c %s -DLIBRARY -o %t.plain.o
// RUN: %plain_cuda -fgpu-rdc --offload-link %cuda_flags %t.main.o %t.checked.o -o %t.checked
// RUN: %plain_cuda -fgpu-rdc --offload-link %cuda_flags %t.main.o %t.plain.o -o %t.plain
// The double can build these, but not run them.
// RUN: %if gpu %{ %t.plain 3 2>&1 | count 0 %}
// RUN: %if gpu %{ %t.checked 3 2>&1 | count 0 %}
// RUN: %if gpu %{ not %t.checked 4 2>&1 | FileCheck %s %}

#ifdef LIBRARY
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel caller(
// CHECK-NEXT:   separate-compilation.cu:[[@LINE+3]]:
// CHECK-NEXT:   wrote element 4 of Y, which has 4
// CHECK-NEXT:   Y: 16 bytes on device 0
__device__ int store(int *To, int I) { return To[I] = 1; }
#else
#include "../Inputs/Helpers.h"

__device__ int store(int *To, int I);
KERNEL __launch_bounds__(1024) caller(int *Y, int I) { *Y = store(Y, I) + 1; }

int main(int, char **Arguments) {
  int *Y = zeros(4);
  caller<<<1, 1>>>(Y, atoi(Arguments[1]));
  REQUIRE(fetch(Y + 3) == 1 && fetch(Y) == 2);
}
#endif
