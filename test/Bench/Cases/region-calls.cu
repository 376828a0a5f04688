// The host cost of two calls of the region API: a pool with 1,000 parts in use
// takes one back and gives it out again.

#include "../../../include/gpubounds/gpubounds.h"
#include "../Harness.h"

using namespace bench;

__global__ void countUp(float *Out) { Out[threadIdx.x] = threadIdx.x + 1.0f; }

static void run(const Run &Bench) {
  const int Parts = 1000, Length = 32;
  Buffer<float> Block(Parts * Length);
  Buffer<float> Out(Length);
  countUp<<<1, Length>>>(Out.data());
  auto Part = [&](int I) { return Block.data() + size_t{Length} * I; };
  for (int I = 0; I < Parts; ++I)
    gpubounds_region_add(Part(I), Length * sizeof(float), "a tensor");
  int Step = 0;
  auto Choose = randomIndices(1, Parts);
  Bench.timeLaunch(Out, [&] {
    float *Chosen = Part(Choose(Step++));
    gpubounds_region_remove(Chosen);
    gpubounds_region_add(Chosen, Length * sizeof(float), "a tensor");
  });
}

static const Registration Registered("region-calls", run);
