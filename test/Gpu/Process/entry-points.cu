// A function of the driver that a program looks up is followed too.
// REQUIRES: gpu
// RUN: %build -O2 %s -o %t
// DEFINE: %{check} = FileCheck %s --implicit-check-not=failed:
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0:summary=1 not %t 2>&1 | %{check}
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0:summary=1 not %gpubounds run %t 2>&1 | %{check}
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel void mark<0>
// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel void mark<1>
// CHECK: gpubounds summary: 2 launches

#include "../Inputs/Helpers.h"

#include <cuda.h>

template <int Which> KERNEL mark(int *Y, const int *Index) {
  if (Which)
    Y[*Index] = 1;
  else
    Y[*Index] = 2;
}

int main() {
  int *Y = zeros(4), *Index = slotWith(4);
  void *Values[] = {&Y, &Index}, *Found;
  cudaFunction_t Function;
  cudaKernel_t Kernel;
  OK(cudaGetFuncBySymbol(&Function, reinterpret_cast<void *>(mark<0>)));
  OK(cudaGetKernel(&Kernel, mark<1>));
  for (int Flags : {cudaEnableLegacyStream, cudaEnablePerThreadDefaultStream}) {
    OK(cudaGetDriverEntryPointByVersion("cuLaunchKernel", &Found, 12000, Flags));
    REQUIRE(!reinterpret_cast<decltype(&cuLaunchKernel)>(Found)(
        Function, 1, 1, 1, 1, 1, 1, 0, nullptr, Values, nullptr));
    finish();
    Function = reinterpret_cast<cudaFunction_t>(Kernel);
  }
}
