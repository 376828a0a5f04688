// gpubounds report merges a build's log, a binary and the logs of two runs.
// REQUIRES: double || gpu
// RUN: rm -rf %t && mkdir -p "%t/my logs" && cp %s "%t/a&b #1.cu" && cd %t
// RUN: %build -I%S -O2 -mllvm "-gpubounds-log=my logs" "a&b #1.cu" -o app
// RUN: env "GPUBOUNDS_OPTIONS=json_path='my logs/run':halt_on_error=0:summary=1" not ./app
// RUN: env "GPUBOUNDS_OPTIONS=json_path='my logs/run':halt_on_error=0:summary=1" not ./app
// RUN: sh -c '"$0" report app "my logs" --html page.html --sarif out.sarif; test $? = 1' %gpubounds \
// RUN:   | FileCheck %s
// CHECK:      a&b #1.cu:[[#FILL:]]:{{.*}} out-of-bounds write of 4 bytes in kernel fill(int*)
// CHECK:        in 2 processes, with 4 bad accesses; also found without running
// CHECK-NOT:  out-of-bounds
// CHECK:      a&b #1.cu:{{[0-9]+}}: invalid-free
// CHECK:        in 2 processes
// CHECK:      unchecked: {{.*}} marked GPUBOUNDS_UNCHECKED
// CHECK:      accesses in 2 kernels: 0 proved, 1 proved-at-launch, 0 checked, 1 unchecked
// CHECK-NEXT: launches: {{.*}}2 full
// CHECK-NEXT: 2 faults

// RUN: %python %S/Inputs/check_outputs.py page.html out.sarif

// Colour is for terminals.
// DEFINE: %{tty} = env TERM=xterm %python %S/Inputs/terminal.py
// RUN: %{tty} %gpubounds report app | FileCheck %s --check-prefix=COLOUR
// RUN: %{tty} ./app | FileCheck %s --check-prefix=COLOUR
// RUN: %{tty} env NO_COLOR=1 %gpubounds report app | not grep ESC
// RUN: %{tty} env NO_COLOR=1 ./app | not grep ESC
// COLOUR: ESC[{{.*}}3{{[12]}}m

#include "../Gpu/Inputs/Helpers.h"

#define GPUBOUNDS_UNCHECKED __attribute__((disable_sanitizer_instrumentation))

KERNEL fill(int *Y) { Y[threadIdx.x] = 1; } // </td><script>alert({0})</script>
GPUBOUNDS_UNCHECKED KERNEL other(int *Y) { *Y = 1; }

int main() {
  int *Y;
  cudaMalloc(&Y, 4 * sizeof(int));
  fill<<<1, 6>>>(Y);
  cudaDeviceSynchronize();
  cudaFree(Y + 1);
}
