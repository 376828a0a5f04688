// CUB's single-pass prefix sum, whose blocks look back at one another.

#include "../Harness.h"

#include <cub/device/device_scan.cuh>

using namespace bench;

static void run(const Run &Bench) {
  const int N = Bench.size(1 << 25, 20000);
  auto Extra = randomIndices(1, 8);
  Buffer<int> In(N, [&](int I) { return 1 + Extra(I); });
  Buffer<int> Out(N);
  size_t Bytes = 0;
  auto Scan = [&](void *Scratch) {
    check(
        cub::DeviceScan::ExclusiveSum(Scratch, Bytes, In.data(), Out.data(), N),
        "ExclusiveSum");
  };
  Scan(nullptr);
  Buffer<char> Scratch(Bytes);
  Bench.timeKernel(Out, [&] { Scan(Scratch.data()); });
}

static const Registration Registered("cub-scan", run);
