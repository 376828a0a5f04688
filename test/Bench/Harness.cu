// Runs the named benchmarks in the order given, or all that are linked in, and
// prints two lines for each:
//
//   begin NAME
//   result NAME kernel|launch|loop|memory MICROSECONDS|BYTES OUTPUT_HASH
//
// --quick shrinks the repeats, and --small the sizes.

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

template <typename T> static bool hasNan(const std::vector<uint32_t> &Words) {
  for (size_t I = 0; I < Words.size(); I += sizeof(T) / sizeof(uint32_t)) {
    T Value;
    std::memcpy(&Value, &Words[I], sizeof(Value));
    if (std::isnan(Value))
      return true;
  }
  return false;
}

static bool hasPoison(const std::vector<uint32_t> &Words,
                      Output::Format Holds) {
  if (Holds == Output::Integers)
    return std::find(Words.begin(), Words.end(), UINT32_MAX) != Words.end();
  // Arithmetic on the poison gives other NaNs.
  return Holds == Output::Floats ? hasNan<float>(Words) : hasNan<double>(Words);
}

static uint64_t hashFirstOutput(const char *Name, Output Out,
                                const Run::Launcher &Launch) {
  finishLaunches();
  auto Began = std::chrono::steady_clock::now();
  Launch();
  finishLaunches();
  std::chrono::duration<double> Taken =
      std::chrono::steady_clock::now() - Began;
  std::printf("first %s %.6f\n", Name, Taken.count());
  uint64_t Hash = 0xcbf29ce484222325;
  std::vector<uint32_t> Staging;
  for (int Start = 0; Start < Out.Count; Start += StagingCount) {
    Staging.resize(std::min(Out.Count - Start, StagingCount));
    check(cudaMemcpy(Staging.data(), Out.Data + Start,
                     Staging.size() * sizeof(uint32_t), cudaMemcpyDeviceToHost),
          "cudaMemcpy");
    if (hasPoison(Staging, Out.Holds)) {
      std::fprintf(stderr, "%s left part of its output unwritten\n", Name);
      std::exit(1);
    }
    for (uint32_t Bits : Staging)
      Hash = (Hash ^ Bits) * 0x100000001b3;
  }
  return Hash;
}

/// The time that \p Percent of the samples beat.
static double percentile(std::vector<double> Samples, size_t Percent) {
  std::sort(Samples.begin(), Samples.end());
  return Samples[Samples.size() * Percent / 100];
}

static void report(const char *Name, const char *Kind, double Value,
                   uint64_t Hash) {
  std::printf("result %s %s %.4f %016" PRIx64 "\n", Name, Kind, Value, Hash);
}

void Run::timeKernel(Output Out, const Launcher &Launch) const {
  const int WarmUps = Chosen.IsQuick ? 0 : size(10, 1);
  const int Samples = Chosen.IsQuick ? size(3, 1) : size(15, 3);
  const int Batch = Chosen.IsQuick ? 1 : size(4, 1);
  uint64_t Hash = hashFirstOutput(Name, Out, Launch);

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
  report(Name, "kernel", percentile(std::move(Microseconds), 50), Hash);
}

/// The microseconds that one of \p Batch calls takes by the host's clock.
static double timeOnHost(const Run::Launcher &Launch, int Samples, int Batch,
                         bool CountsWait) {
  using Clock = std::chrono::steady_clock;
  std::vector<double> Microseconds(Samples);
  for (double &Sample : Microseconds) {
    finishLaunches();
    Clock::time_point Start = Clock::now();
    repeat(Batch, Launch);
    if (CountsWait)
      finishLaunches();
    std::chrono::duration<double, std::micro> Elapsed = Clock::now() - Start;
    Sample = Elapsed.count() / Batch;
  }
  finishLaunches();
  // Whatever else the host runs can only add time.
  return percentile(std::move(Microseconds), 10);
}

void Run::timeLaunch(Output Out, const Launcher &Launch) const {
  const int WarmUps = Chosen.IsQuick ? 0 : size(2000, 10);
  const int Samples = Chosen.IsQuick ? 3 : size(101, 5);
  // A batch must fit in the driver's queue, or the host would wait for the GPU.
  const int Batch = Chosen.IsQuick ? 10 : size(200, 10);
  uint64_t Hash = hashFirstOutput(Name, Out, Launch);
  repeat(WarmUps, Launch);
  report(Name, "launch",
         timeOnHost(Launch, Samples, Batch, /*CountsWait=*/false), Hash);
}

void Run::timeLoop(Output Out, const Launcher &Step) const {
  // Enough to fill the quarantine, after which each free releases a buffer.
  const int WarmUps = Chosen.IsQuick ? 0 : size(300, 2);
  const int Samples = Chosen.IsQuick ? 3 : size(21, 3);
  const int Batch = Chosen.IsQuick ? 2 : size(40, 2);
  uint64_t Hash = hashFirstOutput(Name, Out, Step);
  repeat(WarmUps, Step);
  report(Name, "loop", timeOnHost(Step, Samples, Batch, /*CountsWait=*/true),
         Hash);
}

void Run::timeOnce(Output Out, int Count, const Launcher &Step) const {
  uint64_t Hash = hashFirstOutput(Name, Out, Step);
  report(Name, "loop",
         timeOnHost(Step, 1, Chosen.IsQuick ? 2 : Count, /*CountsWait=*/true),
         Hash);
}

size_t usedDeviceBytes() {
  size_t Free = 0, Total = 0;
  check(cudaMemGetInfo(&Free, &Total), "cudaMemGetInfo");
  return Total - Free;
}

void Run::measureMemory(Output Out, const Launcher &Launch, size_t Before,
                        int Count) const {
  uint64_t Hash = hashFirstOutput(Name, Out, Launch);
  double Bytes = static_cast<double>(usedDeviceBytes()) - Before;
  report(Name, "memory", Bytes / Count, Hash);
}

const std::vector<float *> &Run::crowd() const {
  static const std::vector<float *> Crowd = [&] {
    std::vector<float *> All(size(100000, 2000));
    for (float *&Member : All)
      check(cudaMalloc(&Member, CrowdBytes), "cudaMalloc");
    return All;
  }();
  return Crowd;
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
  using namespace bench;
  Options Chosen;
  std::vector<std::string> Names;
  for (const std::string &Word :
       std::vector<std::string>(Argv + 1, Argv + Argc)) {
    if (Word == "--quick") {
      Chosen.IsQuick = true;
    } else if (Word == "--small") {
      Chosen.IsSmall = true;
    } else if (benchmarks().count(Word)) {
      Names.push_back(Word);
    } else {
      std::fprintf(stderr,
                   "no benchmark is registered as %s\n"
                   "usage: %s [--quick] [--small] [NAME...]\n",
                   Word.c_str(), Argv[0]);
      return 2;
    }
  }
  if (Names.empty())
    for (const auto &[Name, Body] : benchmarks())
      Names.push_back(Name);

  // run.py blames a trace line or a crash on the last benchmark that began.
  std::setvbuf(stdout, nullptr, _IOLBF, BUFSIZ);
  cudaDeviceProp Device;
  check(cudaGetDeviceProperties(&Device, 0), "finding a GPU");
  std::printf("device %s\n", Device.name);
  for (const std::string &Name : Names) {
    std::printf("begin %s\n", Name.c_str());
    benchmarks().at(Name)(Run(Name.c_str(), Chosen));
  }
  return 0;
}
