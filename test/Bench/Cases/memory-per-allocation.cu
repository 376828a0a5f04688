// The GPU memory that each of 100,000 allocations takes, with its entry in the
// table for loaded pointers. So many hide the driver's steps of 2 MiB.

#include "../Harness.h"

using namespace bench;

__global__ void sumRows(int N, float *const *Rows, float *Out) {
  int I = blockIdx.x * blockDim.x + threadIdx.x;
  if (I < N)
    Out[I] = Rows[0][I] + Rows[1][I];
}

static void run(const Run &Bench) {
  const int N = 32;
  Buffer<float> A(N, randomValues(1));
  Buffer<float> B(N, randomValues(2));
  Buffer<float *> Rows(std::vector{A.data(), B.data()});
  Buffer<float> Out(N);
  auto Launch = [&] { sumRows<<<1, N>>>(N, Rows.data(), Out.data()); };
  // What the first launch takes belongs to the fixed part.
  Launch();
  check(cudaDeviceSynchronize(), "a kernel");
  size_t Before = usedDeviceBytes();
  int Count = Bench.crowd().size();
  Bench.measureMemory(Out, Launch, Before, Count);
}

static const Registration Registered("memory-per-allocation", run);
