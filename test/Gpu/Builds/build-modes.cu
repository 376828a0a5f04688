// Ways to build that the double cannot imitate.
// REQUIRES: gpu
// DEFINE: %{check} = %t 3 2>&1 | count 0 && not %t 4 2>&1 | FileCheck %s

// RUN: %clang %cuda_flags -fpass-plugin=%plugin -O2 %s -o %t \
// RUN:   -L%toolkit/lib64 -lcudart -Wl,-rpath,%toolkit/lib64
// RUN: %{check}

// RUN: %build -g %s -o %t
// RUN: %{check}

// RUN: %build -O2 --cuda-gpu-arch=sm_75 --cuda-gpu-arch=sm_80 %s -o %t
// RUN: %{check}

// RUN: %build -O2 -fgpu-rdc --offload-new-driver -c %s -o %t.main.o
// RUN: %build -O2 -fgpu-rdc --offload-new-driver -c %s -DSECOND -o %t.second.o
// RUN: %plain_build -fgpu-rdc --offload-link %t.main.o %t.second.o -o %t
// RUN: %{check}

#include "../Inputs/Helpers.h"

#ifdef SECOND
KERNEL other(int *Y, const int *Index) { Y[*Index] = 2; }
#else
// Each architecture has its own sites, so a report needs the right descriptor.
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel put(
// CHECK-NEXT:   Y[*Index] = 1;
// CHECK-NEXT:   wrote element 4 of Y, which has 4
KERNEL put(int *Y, const int *Index) {
#if __CUDA_ARCH__ == 750
  Y[*Index / 2] = 3;
#endif
  Y[*Index] = 1;
}

int main(int, char **Arguments) {
  int *Y = zeros(4);
  put<<<1, 1>>>(Y, holding({atoi(Arguments[1])}));
  REQUIRE(fetch(Y + 3) == 1);
}
#endif
