// A program runs with the stream and the architecture that its flags ask for.
// REQUIRES: gpu
// DEFINE: %{nvcc} = %prefix/bin/gpubounds-nvcc -DARCH=800,CUDA_API_PER_THREAD_DEFAULT_STREAM %s
// RUN: %{nvcc} -gencode arch=compute_80,code=sm_%capability -ccbin g++ -o %t -run 2>&1 | count 0
// RUN: not %t overrun 2>&1 | FileCheck %s
// RUN: %{nvcc} --use-clang -gencode arch=compute_80,code=sm_%capability -ccbin g++ -o %t -run 2>&1 | count 0
// RUN: not %t overrun 2>&1 | FileCheck %s
// RUN: %{nvcc} --use-clang -arch=compute_80 -G -o %t && %t 2>&1 | count 0
// RUN: %{nvcc} -arch=compute_80 -G -o %t && %t 2>&1 | count 0
// RUN: not %t overrun 2>&1 | FileCheck %s
// RUN: %{nvcc} --use-clang -arch=compute_80 -code=sm_%capability -dlto -o %t && %t 2>&1 | count 0
// RUN: not %t overrun 2>&1 | FileCheck %s

#include "../Inputs/Helpers.h"

KERNEL tell(int *Y, int At) {
#if defined(__CUDA_ARCH__)
  // CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel tell(
  Y[At] = __CUDA_ARCH__;
#endif
}

int main(int Count, char **) {
  int *Y = zeros(1);
  tell<<<1, 1>>>(Y, Count - 1);
  finish();
  REQUIRE(fetch(Y) == ARCH);

  // The legacy stream cannot be captured.
  cudaGraph_t Graph;
  size_t Nodes = 0;
  OK(cudaStreamBeginCapture(0, cudaStreamCaptureModeGlobal));
  tell<<<1, 1>>>(Y, 0);
  OK(cudaStreamEndCapture(0, &Graph));
  OK(cudaGraphGetNodes(Graph, nullptr, &Nodes));
  REQUIRE(Nodes == 1);
}
