// A pointer to pageable memory is wrong only on a GPU that cannot reach it.
// RUN: %build -O2 %s -o %t
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0:exitcode=0 %t 2>&1 | FileCheck %s

// CHECK: {{gpubounds: host-pointer write of 4 bytes in kernel fill|the GPU reached it}}
// CHECK-NOT: failed:

#include "../Inputs/Helpers.h"

KERNEL fill(int *Y) { *Y = 1; }

int main() {
  int Reaches = 0;
  OK(cudaDeviceGetAttribute(&Reaches, cudaDevAttrPageableMemoryAccess, 0));
  int *Host = static_cast<int *>(calloc(4096, 1));
  fill<<<1, 1>>>(Host);
  finish();
  REQUIRE(*Host == Reaches);
  if (Reaches)
    fputs("the GPU reached it\n", stderr);
}
