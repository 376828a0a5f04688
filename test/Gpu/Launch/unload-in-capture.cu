// Unloading a library does not end a capture that is under way.
// REQUIRES: gpu
// RUN: %build -O2 -shared -fPIC -DLIBRARY %s -o %t.so
// RUN: %build -O2 %s -o %t
// RUN: %t %t.so 2>&1 | count 0

#include "../Inputs/Helpers.h"

#include <dlfcn.h>

static KERNEL put(int *Y, const int *Index) { Y[*Index] = 1; }

#ifdef LIBRARY
extern "C" void neverCalled() { put<<<1, 1>>>(nullptr, nullptr); }
#else
int main(int, char **Arguments) {
  int *Y = zeros(4), *Index = holding({3});
  put<<<1, 1>>>(Y, Index);
  finish();
  void *Library = dlopen(Arguments[1], RTLD_NOW);
  cudaStream_t Stream;
  cudaGraph_t Graph;
  OK(cudaStreamCreate(&Stream));
  OK(cudaStreamBeginCapture(Stream, cudaStreamCaptureModeGlobal));
  put<<<1, 1, 0, Stream>>>(Y, Index);
  REQUIRE(Library && dlclose(Library) == 0);
  OK(cudaStreamEndCapture(Stream, &Graph));
}
#endif
