// Every way to launch is checked, on the stream that was asked for.
// DEFINE: %{check} = %t 3 2>&1 | count 0 && \
// DEFINE:   env GPUBOUNDS_OPTIONS=halt_on_error=0 not %t 4 2>&1 | FileCheck %s
// RUN: %build -O2 %s -o %t && %{check}
// RUN: %if gpu %{ %build -O2 -Xclang -fgpu-default-stream=per-thread -DCUDA_API_PER_THREAD_DEFAULT_STREAM %s -o %t && %{check} %}

#include "../Inputs/Helpers.h"

KERNEL onDefault(int *Y, const int *Index) { Y[*Index] = 1; }
KERNEL onStream(int *Y, const int *Index) { Y[*Index] += 1; }
KERNEL viaPointer(int *Y, const int *Index) { Y[*Index] += 1; }
KERNEL viaCall(int *Y, const int *Index) { Y[*Index] += 1; }
KERNEL viaEx(int *Y, const int *Index) { Y[*Index] += 1; }
KERNEL cooperative(int *Y, const int *Index) { Y[*Index] += 1; }

int main(int, char **Arguments) {
  int *Y = zeros(4), *Index = holding({atoi(Arguments[1])});
  void *Values[] = {&Y, &Index};
  cudaStream_t Stream;
  OK(cudaStreamCreateWithFlags(&Stream, cudaStreamNonBlocking));

  // CHECK: out-of-bounds write of 4 bytes in kernel onDefault(
  onDefault<<<1, 1>>>(Y, Index);
  finish();
  // CHECK: in kernel onStream(
  onStream<<<1, 1, 0, Stream>>>(Y, Index);
  // CHECK: in kernel viaPointer(
  opaque(&viaPointer)<<<1, 1, 0, Stream>>>(Y, Index);
  // CHECK: in kernel viaCall(
  OK(cudaLaunchKernel(viaCall, 1, 1, Values, 0, Stream));
  // CHECK: in kernel viaEx(
  // CHECK: launched at {{.*}}launch-calls.cu:[[@LINE+2]]
  cudaLaunchConfig_t Config{1, 1, 0, Stream};
  OK(cudaLaunchKernelEx(&Config, viaEx, Y, Index));
  // CHECK: in kernel cooperative(
  OK(cudaLaunchCooperativeKernel(cooperative, 1, 1, Values, 0, Stream));
  OK(cudaStreamSynchronize(Stream));
  REQUIRE(fetch(Y + 3) == (fetch(Index) == 3 ? 6 : 0));
}
