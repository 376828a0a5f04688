// A buffer on another device is a fault, unless peer access is on.
// REQUIRES: double
// RUN: %build -O2 %s -o %t
// RUN: env CUDA_DOUBLE_DEVICES=3 GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed:

#include "../Inputs/Helpers.h"

KERNEL right(int *Y, int **Slot) { *Y = **Slot = 1; }
// CHECK:      gpubounds: wrong-device write of 4 bytes in kernel suppress(int*)
// CHECK-NEXT:   two-devices.cu:[[@LINE+4]]:
// CHECK-NEXT:   used element 0 of Boxes, which is on device 2
// CHECK-NEXT:   the kernel ran on device 0, and has no peer access to device 2; call cudaSetDevice(2) before the launch
// CHECK-NEXT:   Boxes: 16 bytes on device 2, allocated at
KERNEL suppress(int *Boxes) { *Boxes = 2; }
// CHECK:      gpubounds: wrong-device write of 4 bytes in kernel loaded(
// CHECK:        cudaSetDevice(2)
KERNEL loaded(int **Slot) { **Slot = 2; }
// CHECK:      gpubounds: out-of-bounds write of 4 bytes in kernel overrun(
// CHECK:        Y: 16 bytes on device 2
KERNEL overrun(int *Y, int I) { Y[I] = 1; }
// CHECK:      gpubounds: wrong-device write of 4 bytes in kernel withdrawn(
KERNEL withdrawn(int *Y) { *Y = 2; }

int main() {
  int *Managed, *Pinned;
  OK(cudaSetDevice(2));
  int *Far = zeros(4);
  OK(cudaMallocManaged(&Managed, 4));
  OK(cudaMallocHost(&Pinned, 4));
  right<<<1, 1>>>(Far, slotWith(Far));
  OK(cudaSetDevice(0));
  right<<<1, 1>>>(Managed, slotWith(Pinned));

  int **Slot = slotWith(Far);
  suppress<<<1, 1>>>(Far);
  loaded<<<1, 1>>>(Slot);
  REQUIRE(fetch(Far) == 1);

  OK(cudaDeviceEnablePeerAccess(2, 0));
  right<<<1, 1>>>(Far, Slot);
  withdrawn<<<1, 1>>>(Far);
  overrun<<<1, 1>>>(Far, opaque(4));
  OK(cudaDeviceDisablePeerAccess(2));
  withdrawn<<<1, 1>>>(Far);
  OK(cudaFree(Far));
}
