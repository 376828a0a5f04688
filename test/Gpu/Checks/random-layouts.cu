// Proofs at launch lose no fault of a random tensor layout. The oracle is the
// same index function, run on the host.
// RUN: %build -O2 %s -o %t 2>&1 | count 0
// DEFINE: %{run} = env GPUBOUNDS_OPTIONS=solver_wait=1:cache_mb=0:halt_on_error=0:summary=1 not %t
// RUN: %{run} downward 2>&1 | FileCheck %s
// RUN: %{run} upward 2>&1 | FileCheck %s
// RUN: %{run} wholeArray 2>&1 | FileCheck %s
// RUN: %{run} leavesEarly 2>&1 | FileCheck %s

// Each launch that fits runs as the original, and no other does.
// CHECK: the oracle saw [[#RIGHT:]] right launches and [[#WRONG:]] wrong ones
// CHECK: gpubounds summary: [[#RIGHT+WRONG]] launches
// CHECK: launches: [[#RIGHT]] original

#include "../Inputs/Helpers.h"

#include <algorithm>
#include <random>
#include <vector>

constexpr int MostRank = 4;
struct Tensor {
  int Rank, Sizes[MostRank], Strides[MostRank];
};

enum Walk { Downward, Upward, WholeArray, LeavesEarly };

template <Walk How> __host__ __device__ int offsetOf(const Tensor &T, int Rest) {
  int Offset = 0;
  auto Step = [&](int Size, int Stride) {
    Offset += Rest % Size * Stride;
    Rest /= Size;
  };
  if (How == Downward)
    for (int D = T.Rank - 1; D >= 0; --D)
      Step(T.Sizes[D], T.Strides[D]);
  else
    for (int D = 0; D < (How == Upward ? T.Rank : MostRank); ++D) {
      Step(T.Sizes[D], T.Strides[D]);
      if (How == LeavesEarly && D + 1 == T.Rank)
        break;
    }
  return Offset;
}

template <Walk How> KERNEL scatter(int *Y, Tensor T, int N) {
  if (int I = GLOBAL_ID; I < N)
    Y[offsetOf<How>(T, I)] = 1;
}

template <Walk How> void launchMany() {
  std::minstd_rand Random(How + 1);
  auto Between = [&](int Low, int High) { return Low + int(Random() % (High - Low + 1)); };
  int Right = 0, Wrong = 0;
  for (int Layout = 0; Layout < 3; ++Layout) {
    Tensor T{MostRank - Between(0, Layout)};
    for (int D = 0; D < MostRank; ++D)
      T.Sizes[D] = Between(1, 4), T.Strides[D] = Between(-3, 20);
    // Shapes on one line invite a proof of the whole line.
    for (int Round = 0; Round < 3; ++Round, ++T.Sizes[0]) {
      int N = 1;
      for (int D = 0; D < T.Rank; ++D)
        N *= T.Sizes[D];
      std::vector<int> Offsets(N);
      for (int I = 0; I < N; ++I)
        Offsets[I] = offsetOf<How>(T, I);
      auto [Low, High] = std::minmax_element(Offsets.begin(), Offsets.end());
      for (auto [Before, After] : {std::pair(-*Low, *High + 1), {-*Low, *High}, {-*Low - 1, *High + 1}}) {
        if (Before < 0 || After < 1)
          continue;
        ++(*Low < -Before || *High >= After ? Wrong : Right);
        scatter<How><<<(N + 15) / 16, 16>>>(zeros(Before + After) + Before, T, N);
      }
    }
  }
  fprintf(stderr, "the oracle saw %d right launches and %d wrong ones\n", Right, Wrong);
  finish();
}

void downward() { launchMany<Downward>(); }
void upward() { launchMany<Upward>(); }
void wholeArray() { launchMany<WholeArray>(); }
void leavesEarly() { launchMany<LeavesEarly>(); }

int main(int, char **Arguments) {
  return runScenarios(Arguments, {SCENARIO(downward), SCENARIO(upward), SCENARIO(wholeArray), SCENARIO(leavesEarly)});
}
