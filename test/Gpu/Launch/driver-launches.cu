// Launches through the driver are checked by what the module itself holds.
// DEFINE: %{check} = env GPUBOUNDS_OPTIONS=halt_on_error=0 not
// RUN: %build -O2 %s -o %t %if gpu %{ -L%toolkit/lib64/stubs -lcuda %}
// RUN: %t 3 2>&1 | count 0
// RUN: %{check} %t 4 2>&1 | FileCheck %s --implicit-check-not=gpubounds:
// RUN: %{check} %gpubounds run -- %t 4 2>&1 | FileCheck %s --implicit-check-not=gpubounds:

// Under gpubounds run, no launch is judged twice.
// RUN: env GPUBOUNDS_OPTIONS=summary=1 %gpubounds run -- %t 3 2>&1 | FileCheck %s --check-prefix=ONCE
// ONCE: 3 original, 0 residual, 0 full, 0 unchecked, 0 foreign

#include "../Inputs/Helpers.h"

#include <cuda.h>

// CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel listed(
KERNEL listed(int *Y, int I) { Y[I] = 1; }
// CHECK: gpubounds: out-of-bounds read of 4 bytes in kernel packed(
// CHECK: with Add = 2, I = 4
KERNEL packed(char Add, int *Y, int I) { Y[I] += Add; }
KERNEL usual(int *Y) { Y[3] += 4; }

template <class Kernel> CUfunction handleOf(Kernel *Stub) {
  CUfunction Function;
  OK(cudaGetFuncBySymbol(&Function, reinterpret_cast<void *>(Stub)));
  return Function;
}

int main(int, char **Arguments) {
  struct {
    char Add;
    int *Y, I;
  } All{2, zeros(4), atoi(Arguments[1])};
  void *List[] = {&All.Y, &All.I};
  REQUIRE(!cuLaunchKernel(handleOf(listed), 1, 1, 1, 1, 1, 1, 0, nullptr, List, nullptr));
  size_t Bytes = 20;
  void *Extra[] = {CU_LAUNCH_PARAM_BUFFER_POINTER, &All, CU_LAUNCH_PARAM_BUFFER_SIZE, &Bytes, CU_LAUNCH_PARAM_END};
  CUlaunchConfig Config{1, 1, 1, 1, 1, 1};
  REQUIRE(!cuLaunchKernelEx(&Config, handleOf(packed), nullptr, Extra));
  usual<<<1, 1>>>(All.Y);
  REQUIRE(fetch(All.Y + 3) == (All.I == 3 ? 7 : 4));
}
