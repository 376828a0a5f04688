// Under gpubounds run, a stand-in for PyTorch's allocator gives each tensor its
// bounds, and the graphs that code without the plugin replays are checked.
// RUN: rm -rf %t && mkdir %t && cd %t
// RUN: %clang -shared -fPIC %S/Inputs/c10.cpp -Wl,-soname,libc10_cuda.so -o libc10_cuda.so
// RUN: %build -O2 -c -DKERNEL_ONLY %s -o kernel.o
// RUN: %plain_build -O2 %s kernel.o %t/libc10_cuda.so -Wl,-rpath,%t %driver -o program
// RUN: env GPUBOUNDS_OPTIONS=halt_on_error=0 not %gpubounds run ./program 2>&1 \
// RUN:   | FileCheck %s --implicit-check-not=gpubounds: --implicit-check-not=failed: \
// RUN:       --implicit-check-not=gpubounds:: --implicit-check-not=preload.so

// With no hooks, the run says what it has missed.
// RUN: ./program 2>&1 | FileCheck %s --check-prefix=UNSEEN
// UNSEEN: 1 unchecked; the main reason, first met in void set<2>({{.*}}instantiated its graph; use gpubounds run

#include "../Inputs/Helpers.h"
#include "Inputs/c10.h"

#include <cuda.h>

template <int Which> void launch(int *Y, int At, cudaStream_t Stream = nullptr);

#ifdef KERNEL_ONLY
template <int Which> KERNEL set(int *Y, int At) {
  if (Which == 0)
    Y[At] = 1;
  if (Which == 1)
    Y[At] = 2;
  if (Which == 2)
    Y[At] = 3;
}
template <int Which> void launch(int *Y, int At, cudaStream_t Stream) {
  set<Which><<<1, 1, 0, Stream>>>(Y, At);
}
template void launch<0>(int *, int, cudaStream_t);
template void launch<1>(int *, int, cudaStream_t);
template void launch<2>(int *, int, cudaStream_t);
#else
int main() {
  c10::Allocator &Pool = *c10::cuda::CUDACachingAllocator::allocator;
  CUdeviceptr Block;
  cudaStream_t Stream;
  OK(cudaStreamCreate(&Stream));
  REQUIRE(!cuMemAlloc(&Block, 4096));
  Pool.use(reinterpret_cast<char *>(Block));
  try {
    Pool.allocate(1000);
  } catch (const std::bad_alloc &) {
  }

  // CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel void set<0>
  // CHECK:   the region 'PyTorch tensor', 400 bytes
  c10::DataPtr First = Pool.allocate(400), Second = Pool.allocate(200);
  launch<0>(First.get(), 99);
  launch<0>(First.get(), 100);
  REQUIRE(!cuCtxSynchronize() && c10::NumReported == 2);

  // CHECK: gpubounds: use-after-free write of 4 bytes in kernel void set<1>
  int *Stale = Second.get();
  Second.reset();
  launch<1>(Stale, 0);
  REQUIRE(!cuCtxSynchronize());

  // CHECK: gpubounds: out-of-bounds write of 4 bytes in kernel void set<2>
  // CHECK:   the region 'PyTorch tensor', 40 bytes
  // CHECK:   launched in a graph
  // CHECK:     #0 main at
  // CHECK:   node 0 of the graph, captured at {{.*}}torch-pool.cu:
  CUgraph Graph;
  CUgraphExec Exec;
  REQUIRE(!cuStreamBeginCapture(Stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
  c10::DataPtr Output = Pool.allocate(40);
  int *Replayed = Output.get();
  launch<2>(Replayed, 10, Stream);
  Output.reset();
  REQUIRE(!cuStreamEndCapture(Stream, &Graph) &&
          !cuGraphInstantiate(&Exec, Graph, 0) && !cuGraphDestroy(Graph) &&
          !cuGraphLaunch(Exec, Stream) && !cuCtxSynchronize());

  // What a replay has made is no freed memory.
  launch<0>(Replayed, 9);
  REQUIRE(fetch(Replayed + 9) == 1);
}
#endif
