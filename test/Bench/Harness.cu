// Runs every benchmark linked in, and prints one line for each:
//
//   result NAME kernel|launch MICROSECONDS OUTPUT_HASH
//
// With --quick the sizes stay and the repeats shrink, for slow tools.

#include "Harness.h"

#include <chrono>
#include <cinttypes>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

namespace bench {

void check(cudaError_t Status, const char *What) {
  if (Status == cudaSuccess)
    return;
  std::fprintf(stderr, "%s failed: %s\n", What, cudaGetErrorString(Status));
  std::exit(1);
}

static void repeat(int Count, const Run::Launcher &Launch) {
  for (int I = 0; I < Count; ++I)
    Launch();
}

static void finishLaunches() {
  check(cudaGetLastError(), "a launch");
  check(cudaDeviceSynchronize(), "a kernel");
}

static uint64_t hashFirstOutput(const char *Name, const Buffer<float> &Output,
                                const Run::Launcher &Launch) {
  Launch();
  finishLaunches();
  uint64_t Hash = 0xcbf29ce484222325;
  std::vector<float> Staging;
  for (int Start = 0; Start < Output.size(); Start += StagingCount) {
    Staging.resize(std::min(Output.size() - Start, StagingCount));
    check(cudaMemcpy(Staging.data(), Output.data() + Start,
                     Staging.size() * sizeof(float), cudaMemcpyDeviceToHost),
          "cudaMemcpy");
    for (float Value : Staging) {
      if (std::isnan(Value)) {
        std::fprintf(stderr, "%s left part of its output unwritten\n", Name);
        std::exit(1);
      }
      uint32_t Bits;
      std::memcpy(&Bits, &Value, sizeof(Bits));
      Hash = (Hash ^ Bits) * 0x100000001b3;
    }
  }
  return Hash;
}

/// Gives the time that \p Percent of the samples beat.
static void report(const char *Name, const char *Kind,
                   std::vector<double> Microseconds, size_t Percent,
                   uint64_t Hash) {
  std::sort(Microseconds.begin(), Microseconds.end());
  std::printf("result %s %s %.4f %016" PRIx64 "\n", Name, Kind,
              Microseconds[Microseconds.size() * Percent / 100], Hash);
  // run.py gives each result the trace lines that came before it.
  std::fflush(stdout);
}

void Run::timeKernel(const Buffer<float> &Output,
                     const Launcher &Launch) const {
  const int WarmUps = Quick ? 0 : 10;
  const int Samples = Quick ? 3 : 15;
  const int Batch = Quick ? 1 : 4;
  uint64_t Hash = hashFirstOutput(Name, Output, Launch);

  std::vector<cudaEvent_t> Events(Samples + 1);
  for (cudaEvent_t &Event : Events)
    check(cudaEventCreate(&Event), "cudaEventCreate");
  // Nothing waits until the end, so the host stays ahead of the GPU and the
  // cost of launching stays out of the times.
  repeat(WarmUps, Launch);
  check(cudaEventRecord(Events[0]), "cudaEventRecord");
  for (int I = 0; I < Samples; ++I) {
    repeat(Batch, Launch);
    check(cudaEventRecord(Events[I + 1]), "cudaEventRecord");
  }
  finishLaunches();

  std::vector<double> Microseconds(Samples);
  for (int I = 0; I < Samples; ++I) {
    float Milliseconds = 0;
    check(cudaEventElapsedTime(&Milliseconds, Events[I], Events[I + 1]),
          "cudaEventElapsedTime");
    Microseconds[I] = 1000.0 * Milliseconds / Batch;
  }
  for (cudaEvent_t Event : Events)
    check(cudaEventDestroy(Event), "cudaEventDestroy");
  report(Name, "kernel", std::move(Microseconds), 50, Hash);
}

void Run::timeLaunch(const Buffer<float> &Output,
                     const Launcher &Launch) const {
  using Clock = std::chrono::steady_clock;
  const int WarmUps = Quick ? 0 : 2000;
  const int Samples = Quick ? 3 : 101;
  // A batch must fit in the driver's queue, or the host would wait for the GPU.
  const int Batch = Quick ? 10 : 200;
  uint64_t Hash = hashFirstOutput(Name, Output, Launch);

  repeat(WarmUps, Launch);
  finishLaunches();
  std::vector<double> Microseconds(Samples);
  for (double &Sample : Microseconds) {
    Clock::time_point Start = Clock::now();
    repeat(Batch, Launch);
    std::chrono::duration<double, std::micro> Elapsed = Clock::now() - Start;
    Sample = Elapsed.count() / Batch;
    finishLaunches();
  }
  // Whatever else the host runs can only add time.
  report(Name, "launch", std::move(Microseconds), 10, Hash);
}

static auto &benchmarks() {
  static std::map<std::string, void (*)(const Run &)> All;
  return All;
}

Registration::Registration(const char *Name, void (*Body)(const Run &)) {
  benchmarks().emplace(Name, Body);
}

} // namespace bench

int main(int Argc, char **Argv) {
  bool Quick = Argc == 2 && std::strcmp(Argv[1], "--quick") == 0;
  if (Argc > 1 && !Quick) {
    std::fprintf(stderr, "usage: %s [--quick]\n", Argv[0]);
    return 2;
  }
  cudaDeviceProp Device;
  bench::check(cudaGetDeviceProperties(&Device, 0), "finding a GPU");
  std::printf("device %s\n", Device.name);
  std::fflush(stdout);
  for (const auto &[Name, Body] : bench::benchmarks())
    Body(bench::Run(Name.c_str(), Quick));
  return 0;
}
