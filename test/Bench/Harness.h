// What every benchmark shares: seeded device buffers, timing and reporting.
//
// To add one, put NAME.cu in Cases/ and register it under the same NAME.

#ifndef GPUBOUNDS_TEST_BENCH_HARNESS_H
#define GPUBOUNDS_TEST_BENCH_HARNESS_H

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <vector>

namespace bench {

/// Ends the program unless \p Status is a success.
void check(cudaError_t Status, const char *What);

constexpr int blocksFor(int Count, int BlockSize) {
  return (Count + BlockSize - 1) / BlockSize;
}

/// A pseudo-random number that depends only on its arguments (SplitMix64).
inline uint32_t randomAt(uint32_t Seed, int Index) {
  uint64_t Bits = (uint64_t{Seed} << 32 | Index) * 0x9e3779b97f4a7c15;
  Bits = (Bits ^ (Bits >> 30)) * 0xbf58476d1ce4e5b9;
  Bits = (Bits ^ (Bits >> 27)) * 0x94d049bb133111eb;
  return Bits >> 32;
}

/// Generates odd multiples of 1/16 in (-1, 1). None is zero, and their sums of
/// products are exact in a float. So outputs can be compared bit for bit, even
/// if the two builds fuse different multiplications and additions.
inline auto randomValues(uint32_t Seed) {
  return [Seed](int I) {
    int Odd = static_cast<int>(randomAt(Seed, I) % 16) * 2 - 15;
    return static_cast<float>(Odd) / 16;
  };
}

/// Generates indices in [0, Limit).
inline auto randomIndices(uint32_t Seed, int Limit) {
  return [Seed, Limit](int I) {
    return static_cast<int>(uint64_t{randomAt(Seed, I)} * Limit >> 32);
  };
}

/// Copies go through a host buffer of this many elements, because faulting in
/// whole host arrays would take longer than the kernels do.
constexpr int StagingCount = 1 << 20;

/// An array on the device.
template <typename T> class Buffer {
public:
  /// An output, poisoned so that an unwritten element is noticed.
  explicit Buffer(int Count) : Count(Count) {
    check(cudaMalloc(&Data, Count * sizeof(T)), "cudaMalloc");
    check(cudaMemset(Data, 0xff, Count * sizeof(T)), "cudaMemset");
  }

  /// An input, whose element I is Generate(I).
  template <typename Generator>
  Buffer(int Count, Generator Generate) : Buffer(Count) {
    std::vector<T> Staging(std::min(Count, StagingCount));
    for (int Start = 0; Start < Count; Start += StagingCount) {
      int Length = std::min(Count - Start, StagingCount);
      for (int I = 0; I < Length; ++I)
        Staging[I] = Generate(Start + I);
      check(cudaMemcpy(Data + Start, Staging.data(), Length * sizeof(T),
                       cudaMemcpyHostToDevice),
            "cudaMemcpy");
    }
  }

  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { check(cudaFree(Data), "cudaFree"); }

  T *data() const { return Data; }
  int size() const { return Count; }

private:
  T *Data = nullptr;
  int Count;
};

/// One benchmark's run. A benchmark calls exactly one of the two methods, with
/// a function that launches its kernel once. The output is hashed after the
/// first launch, so the hash does not depend on the number of repeats.
class Run {
public:
  using Launcher = std::function<void()>;

  Run(const char *Name, bool Quick) : Name(Name), Quick(Quick) {}

  /// Reports the kernel's time on the GPU.
  void timeKernel(const Buffer<float> &Output, const Launcher &Launch) const;

  /// Reports the time that the host spends in a launch.
  void timeLaunch(const Buffer<float> &Output, const Launcher &Launch) const;

private:
  const char *Name;
  bool Quick;
};

/// A static object of this type adds a benchmark to the program.
struct Registration {
  Registration(const char *Name, void (*Body)(const Run &));
};

} // namespace bench

#endif // GPUBOUNDS_TEST_BENCH_HARNESS_H
