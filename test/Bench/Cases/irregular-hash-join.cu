// Joins two tables through a hash table with linear probing. Where a key lands
// depends on the order of the threads, but what a probe finds does not.

#include "../Harness.h"

using namespace bench;

struct Slot {
  unsigned Key;
  int Row;
};

constexpr unsigned Empty = 0;

/// The last step of MurmurHash3.
__device__ inline unsigned hashOf(unsigned Key) {
  Key = (Key ^ Key >> 16) * 0x85ebca6b;
  Key = (Key ^ Key >> 13) * 0xc2b2ae35;
  return Key ^ Key >> 16;
}

__global__ void insertKeys(int Rows, const unsigned *Keys, Slot *Table,
                           unsigned Capacity) {
  int Row = blockIdx.x * blockDim.x + threadIdx.x;
  if (Row >= Rows)
    return;
  unsigned Key = Keys[Row], At = hashOf(Key) & (Capacity - 1);
  while (atomicCAS(&Table[At].Key, Empty, Key) != Empty)
    At = (At + 1) & (Capacity - 1);
  Table[At].Row = Row;
}

__global__ void probeKeys(int Probes, const unsigned *Keys, const Slot *Table,
                          unsigned Capacity, const float *Prices,
                          float *Joined) {
  for (int I = blockIdx.x * blockDim.x + threadIdx.x; I < Probes;
       I += gridDim.x * blockDim.x) {
    unsigned Key = Keys[I], At = hashOf(Key) & (Capacity - 1);
    Slot Found = Table[At];
    while (Found.Key != Key && Found.Key != Empty) {
      At = (At + 1) & (Capacity - 1);
      Found = Table[At];
    }
    Joined[I] = Found.Key == Key ? Prices[Found.Row] : 0;
  }
}

static void run(const Run &Bench) {
  const int Rows = Bench.size(1 << 20, 256), Probes = 8 * Rows;
  const int Capacity = 2 * Rows, Blocks = Bench.size(4096, 3);
  // An odd factor keeps the keys distinct, and none is Empty.
  auto KeyOf = [](unsigned Row) { return (Row + 1) * 2654435761u; };
  // A fifth of the probes find nothing.
  auto Wanted = randomIndices(1, Rows + Rows / 4);
  Buffer<unsigned> Keys(Rows, KeyOf);
  Buffer<unsigned> Sought(Probes, [&](int I) { return KeyOf(Wanted(I)); });
  Buffer<float> Prices(Rows, randomValues(2));
  Buffer<Slot> Table(Capacity);
  Buffer<float> Joined(Probes);
  Bench.timeKernel(Joined, [&] {
    check(cudaMemsetAsync(Table.data(), 0, Capacity * sizeof(Slot)),
          "cudaMemsetAsync");
    insertKeys<<<blocksFor(Rows, 256), 256>>>(Rows, Keys.data(), Table.data(),
                                              Capacity);
    probeKeys<<<Blocks, 256>>>(Probes, Sought.data(), Table.data(), Capacity,
                               Prices.data(), Joined.data());
  });
}

static const Registration Registered("irregular-hash-join", run);
