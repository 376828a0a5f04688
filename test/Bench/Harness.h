// What every benchmark shares: seeded device buffers, timing and reporting.
//
// To add one, put NAME.cu in Cases/ and register it under the same NAME.
// cases.py says which names get a process of their own.

#ifndef GPUBOUNDS_TEST_BENCH_HARNESS_H
#define GPUBOUNDS_TEST_BENCH_HARNESS_H

#include <cuda_runtime.h>

#include <algorithm>
#include <cstdint>
#include <functional>
#include <type_traits>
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

/// Where each of \p Count rows starts, and where the last ends, if each has
/// \p Shortest to \p Longest entries.
inline std::vector<int> randomRowStarts(uint32_t Seed, int Count, int Shortest,
                                        int Longest) {
  auto Extra = randomIndices(Seed, Longest - Shortest + 1);
  std::vector<int> Starts(Count + 1);
  for (int Row = 0; Row < Count; ++Row)
    Starts[Row + 1] = Starts[Row] + Shortest + Extra(Row);
  return Starts;
}

/// Generates the start of a sum.
inline int zero(int) { return 0; }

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

  /// An input that is a copy of \p Values.
  template <typename U>
  explicit Buffer(const std::vector<U> &Values)
      : Buffer(Values.size(), [&](int I) { return Values[I]; }) {}

  Buffer(const Buffer &) = delete;
  Buffer &operator=(const Buffer &) = delete;
  ~Buffer() { check(cudaFree(Data), "cudaFree"); }

  T *data() const { return Data; }
  int size() const { return Count; }

private:
  T *Data = nullptr;
  int Count;
};

/// The buffer by which two builds of a benchmark are compared.
struct Output {
  enum Format { Integers, Floats, Doubles };

  template <typename T>
  Output(const Buffer<T> &Elements)
      : Data(reinterpret_cast<const uint32_t *>(Elements.data())),
        Count(Elements.size() * int{sizeof(T) / 4}) {
    static_assert(sizeof(T) % 4 == 0);
    if (std::is_same_v<T, float> || std::is_same_v<T, float4>)
      Holds = Floats;
    if (std::is_same_v<T, double>)
      Holds = Doubles;
  }

  const uint32_t *Data;
  int Count; ///< In 32-bit words.
  Format Holds = Integers;
};

struct Options {
  bool IsQuick = false; ///< Few repeats, for slow tools.
  bool IsSmall = false; ///< Sizes that a CPU can run.
};

/// One benchmark's run. A benchmark calls exactly one method that reports, with
/// a function that does its work once. The output is hashed after the first
/// call, so the hash does not depend on the number of repeats.
class Run {
public:
  using Launcher = std::function<void()>;

  Run(const char *Name, Options Chosen) : Name(Name), Chosen(Chosen) {}

  /// Chooses between a size that fills a GPU and one that a CPU can run.
  int size(int Full, int Small) const { return Chosen.IsSmall ? Small : Full; }

  /// Reports the kernels' time on the GPU.
  void timeKernel(Output Out, const Launcher &Launch) const;

  /// Reports the time that the host spends in a launch.
  void timeLaunch(Output Out, const Launcher &Launch) const;

  /// Reports the time of one step of a loop, until the GPU has finished it.
  void timeLoop(Output Out, const Launcher &Step) const;

  /// Reports the mean time of \p Count steps, each of which changes the
  /// process.
  void timeOnce(Output Out, int Count, const Launcher &Step) const;

  /// Reports how much GPU memory is in use after the launch, less \p Before,
  /// for each of \p Count things.
  void measureMemory(Output Out, const Launcher &Launch, size_t Before = 0,
                     int Count = 1) const;

  /// Allocations of CrowdBytes each, which live from the first call until the
  /// process ends.
  const std::vector<float *> &crowd() const;

private:
  const char *Name;
  Options Chosen;
};

/// A multiple of the driver's granule, so that no padding fits in for free.
constexpr int CrowdBytes = 1024;

/// The GPU memory in use, by all processes. gpubounds empties its quarantine
/// before it answers.
size_t usedDeviceBytes();

/// A static object of this type adds a benchmark to the program.
struct Registration {
  Registration(const char *Name, void (*Body)(const Run &));
};

} // namespace bench

#endif // GPUBOUNDS_TEST_BENCH_HARNESS_H
